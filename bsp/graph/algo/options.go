package algo

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// An option is a field of a struct of options: a bool, an int, a float64, a pointer to either number, an id, or a
// slice of ids. Its flag is its name in lower case, and its tags say the rest:
//
//	help      its line of the help, with the name of its value in single quotes
//	default   what its zero value stands for
//	least     its bounds, which are 0 and infinity unless given
//	most
//	required  it has no default
//	with      another option, without which it has no effect
type option struct {
	name  string
	tag   reflect.StructTag
	value reflect.Value
}

// optionsOf lists the options of the struct that o points to.
func optionsOf(o any) (options []option) {
	for field, value := range reflect.ValueOf(o).Elem().Fields() {
		options = append(options, option{strings.ToLower(field.Name), field.Tag, value})
	}
	return options
}

// settle checks the options that are set, and gives the others their defaults.
func settle(o any) error {
	for _, o := range optionsOf(o) {
		var err error
		switch usual := o.tag.Get("default"); {
		case !o.value.IsZero():
			err = o.check()
		case o.required():
			err = errors.New("it is required")
		case usual != "":
			err = o.set(usual)
		}
		if err != nil {
			return fmt.Errorf("--%s: %w", o.name, err)
		}
	}
	return nil
}

func (o option) required() bool { return o.tag.Get("required") != "" }

func (o option) single() bool { return o.value.Kind() != reflect.Slice }

// set parses a value as it is typed. A slice gets one more.
func (o option) set(text string) (err error) {
	if o.value.Kind() == reflect.Pointer {
		o.value.Set(reflect.New(o.value.Type().Elem()))
	}
	switch to := reflect.Indirect(o.value).Addr().Interface().(type) {
	case *bool:
		if *to, err = strconv.ParseBool(text); err != nil {
			return errors.New("want true or false")
		}
	case *int:
		if *to, err = strconv.Atoi(text); err != nil {
			*to = -1
		}
	case *float64:
		if *to, err = strconv.ParseFloat(text, 64); err != nil {
			*to = -1
		}
	case *string:
		*to = text
	case *[]string:
		*to = append(*to, text)
	}
	return o.check()
}

func (o option) check() error {
	least, most := o.bound("least", 0), o.bound("most", math.MaxFloat64)
	blank := func(id string) bool { return strings.TrimSpace(id) == "" }
	switch value := reflect.Indirect(o.value).Interface().(type) {
	case int:
		if float64(value) < least {
			return fmt.Errorf("want a whole number, %g or more", least)
		}
	case float64:
		if inside := value >= least && value <= most; !inside && most == math.MaxFloat64 {
			return fmt.Errorf("want a number, %g or more", least)
		} else if !inside {
			return fmt.Errorf("want a number from %g to %g", least, most)
		}
	case string:
		if blank(value) {
			return errNoID
		}
	case []string:
		if slices.ContainsFunc(value, blank) || len(value) == 0 && o.required() {
			return errNoID
		}
	}
	return nil
}

var errNoID = errors.New("want the id of a vertex")

func (o option) bound(tag string, usual float64) float64 {
	if bound, err := strconv.ParseFloat(o.tag.Get(tag), 64); err == nil {
		return bound
	}
	return usual
}

// sharedFlag is the flag of the options of one name, of which several programs of a job may have one.
type sharedFlag []option

func (f *sharedFlag) IsBoolFlag() bool { return (*f)[0].value.Kind() == reflect.Bool }

func (f *sharedFlag) String() string {
	if len(*f) != 1 {
		return ""
	}
	return (*f)[0].tag.Get("default")
}

func (f *sharedFlag) Set(text string) error {
	for _, o := range *f {
		if err := o.set(text); err != nil {
			return err
		}
	}
	return nil
}

// findIDs returns the owned vertices among those named. An id may itself hold commas, so a name is split at them
// only if the graph has no vertex of that whole name. It is collective.
func findIDs(g *graph.Graph, names []string) ([]graph.Vertex, error) {
	var ids []string
	for i, key := range g.Keys(names) {
		if key != graph.NoKey {
			ids = append(ids, names[i])
			continue
		}
		for id := range strings.SplitSeq(names[i], ",") {
			ids = append(ids, strings.TrimSpace(id))
		}
	}
	return g.Find(ids...)
}
