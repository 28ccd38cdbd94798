package algo

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An option is a field of a struct of options: a bool, an int, a float64, a pointer to either number, a choice, an id,
// or a slice of ids or of float64. The flag of a field MaxLength is --max-length, and its tags say the rest:
//
//	help      its line of the help, with the name of its value in single quotes
//	flag      its name, if not the field's
//	default   what its zero value stands for
//	least     its bounds, which are 0 and infinity unless given
//	most
//	above     a lower bound that it may not reach
//	of        the words that a string may be, with commas between
//	required  it has no default
//	with      another option, without which it has no effect
//	without   other options, with which it cannot go
//
// A field without help has no flag. With the tag "weighs", which names the flag of a slice of ids, it is
// a []float64 with the weight of each id, or nil if none has one.
type option struct {
	name  string
	tag   reflect.StructTag
	value reflect.Value
}

var innerCapital = regexp.MustCompile(`([a-z])([A-Z])`)

// optionsOf lists the options of the struct that o points to.
func optionsOf(o any) (options []option) {
	for field, value := range reflect.ValueOf(o).Elem().Fields() {
		if field.Tag.Get("help") != "" {
			name := strings.ToLower(innerCapital.ReplaceAllString(field.Name, "$1-$2"))
			options = append(options, option{cmp.Or(field.Tag.Get("flag"), name), field.Tag, value})
		}
	}
	return options
}

// optionNamed returns an option of the struct that o points to.
func optionNamed(o any, name string) (option, bool) {
	options := optionsOf(o)
	if i := slices.IndexFunc(options, func(o option) bool { return o.name == name }); i >= 0 {
		return options[i], true
	}
	return option{}, false
}

// setWeights sets the field, of the struct that o points to, that weighs an option. It reports whether there is one.
func setWeights(o any, name string, to []float64) bool {
	for field, value := range reflect.ValueOf(o).Elem().Fields() {
		if field.Tag.Get("weighs") == name {
			value.Set(reflect.ValueOf(to))
			return true
		}
	}
	return false
}

// checkClashes refuses options that are set and cannot go together.
func checkClashes(options any) error {
	for _, o := range optionsOf(options) {
		for name := range strings.SplitSeq(o.tag.Get("without"), ",") {
			if other, ok := optionNamed(options, name); ok && !o.value.IsZero() && !other.value.IsZero() {
				return fmt.Errorf("--%s cannot go with --%s: leave one of them out", o.name, name)
			}
		}
	}
	return nil
}

// settle checks the options that are set, and gives all others their defaults.
func settle(o any) error {
	first := checkClashes(o)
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
		if err != nil && first == nil {
			first = fmt.Errorf("--%s: %w", o.name, err)
		}
	}
	return first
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
			return o.checkBounds("a whole number", math.NaN())
		}
	case *float64:
		*to = number(text)
	case *[]float64:
		for text := range strings.SplitSeq(text, ",") {
			*to = append(*to, number(strings.TrimSpace(text)))
		}
	case *string:
		*to = text
	case *[]string:
		*to = append(*to, text)
	}
	return o.check()
}

// number returns NaN, which is within no bounds, for a text that is no number.
func number(text string) float64 {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return x
}

func (o option) check() error {
	blank := func(id string) bool { return strings.TrimSpace(id) == "" }
	switch value := reflect.Indirect(o.value).Interface().(type) {
	case int:
		return o.checkBounds("a whole number", float64(value))
	case float64:
		return o.checkBounds("a number", value)
	case []float64:
		for _, x := range value {
			if err := o.checkBounds("for each of the list a number", x); err != nil {
				return err
			}
		}
	case string:
		if words := strings.Split(o.tag.Get("of"), ","); words[0] != "" && !slices.Contains(words, value) {
			return fmt.Errorf("want one of %s", strings.Join(words, ", "))
		} else if blank(value) {
			return errNoID
		}
	case []string:
		if slices.ContainsFunc(value, blank) || len(value) == 0 && o.required() {
			return errNoID
		}
	}
	return nil
}

func (o option) checkBounds(kind string, x float64) error {
	least, most, above := o.bound("least", 0), o.bound("most", math.MaxFloat64), o.bound("above", math.Inf(-1))
	switch open, capped := above >= least, most < math.MaxFloat64; {
	case x >= least && x > above && x <= most:
		return nil
	case open && capped:
		return fmt.Errorf("want %s above %.15g, up to %.15g", kind, above, most)
	case open:
		return fmt.Errorf("want %s above %.15g", kind, above)
	case capped:
		return fmt.Errorf("want %s from %.15g to %.15g", kind, least, most)
	}
	return fmt.Errorf("want %s, %.15g or more", kind, least)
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
