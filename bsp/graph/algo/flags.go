package algo

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/graph"
)

// The flags here check their values as they are set, so that a bad one is refused before a job exists.

// countFlag declares a flag for a whole number that is not below least. Its default may be.
func countFlag(flags *flag.FlagSet, name string, value, least int, usage string) *int {
	c := &count{value, least}
	flags.Var(c, name, usage)
	return &c.value
}

type count struct{ value, least int }

func (c *count) String() string {
	if c.value < c.least {
		return ""
	}
	return strconv.Itoa(c.value)
}

func (c *count) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < c.least {
		return fmt.Errorf("want a whole number, %d or more", c.least)
	}
	c.value = n
	return nil
}

// numberFlag declares a flag for a finite number from least to most.
func numberFlag(flags *flag.FlagSet, name string, value, least, most float64, usage string) *float64 {
	n := &number{value, least, most}
	flags.Var(n, name, usage)
	return &n.value
}

type number struct{ value, least, most float64 }

func (n *number) String() string { return strconv.FormatFloat(n.value, 'g', -1, 64) }

func (n *number) Set(text string) error {
	x, err := strconv.ParseFloat(text, 64)
	switch {
	case err == nil && x >= n.least && x <= n.most && !math.IsInf(x, 0):
		n.value = x
		return nil
	case math.IsInf(n.most, 1):
		return fmt.Errorf("want a number, %g or more", n.least)
	default:
		return fmt.Errorf("want a number from %g to %g", n.least, n.most)
	}
}

// idFlag declares a flag that names one vertex.
func idFlag(flags *flag.FlagSet, name, usage string) *string {
	id := new(string)
	flags.Func(name, usage, func(text string) error {
		*id = text
		return checkID(text)
	})
	return id
}

func checkID(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("want the id of a vertex")
	}
	return nil
}

// idList is a flag that names vertices. It may be repeated, and may hold several ids with commas between.
type idList []string

func idsFlag(flags *flag.FlagSet, name, usage string) *idList {
	l := new(idList)
	flags.Var(l, name, usage)
	return l
}

func (l *idList) String() string { return strings.Join(*l, ",") }

func (l *idList) Set(text string) error {
	*l = append(*l, text)
	return checkID(text)
}

// find returns the owned vertices among those named. An id may itself hold commas, so a value is split
// only if the graph has no vertex of that whole name. It is collective.
func (l *idList) find(g *graph.Graph) ([]graph.Vertex, error) {
	var ids []string
	for i, key := range g.Keys(*l) {
		if key != graph.NoKey {
			ids = append(ids, (*l)[i])
			continue
		}
		for id := range strings.SplitSeq((*l)[i], ",") {
			ids = append(ids, strings.TrimSpace(id))
		}
	}
	return g.Find(ids...)
}

// given reports whether a flag was set, even if to its default.
func given(flags *flag.FlagSet, name string) (set bool) {
	flags.Visit(func(f *flag.Flag) { set = set || f.Name == name })
	return set
}
