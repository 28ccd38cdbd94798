package algo

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// choices are the flags of some programs, which set the options of a step for each.
type choices struct {
	steps []step
	flags *flag.FlagSet
	given map[string]string
}

// choose also declares the options that own points to, which belong to no program.
func (j Job) choose(own any) *choices {
	var names []string
	c := &choices{given: map[string]string{}}
	for _, program := range j {
		names, c.steps = append(names, program.Name), append(c.steps, program.kernel.newStep())
	}
	c.flags = flag.NewFlagSet(strings.Join(names, ","), flag.ContinueOnError)
	if _, isResult := own.(*resultOptions); !isResult || len(j) == 0 || !hasRows(c.steps[len(j)-1]) {
		c.declare(own, "")
	}
	for i, s := range c.steps {
		if len(j) == 1 {
			c.declare(s.options(), "")
		} else {
			c.declare(s.options(), names[i]+": ")
		}
	}
	return c
}

func (c *choices) declare(options any, prefix string) {
	for _, o := range optionsOf(options) {
		help := prefix + strings.ReplaceAll(o.tag.Get("help"), "'", "`")
		if f := c.flags.Lookup(o.name); f == nil {
			c.flags.Var(&sharedFlag{o}, o.name, help)
		} else {
			shared := f.Value.(*sharedFlag)
			*shared, f.DefValue, f.Usage = append(*shared, o), "", f.Usage+"; "+strings.ReplaceAll(help, "`", "")
		}
	}
}

// shared returns the options behind a flag, if it has any.
func (c *choices) shared(name string) []option {
	if f := c.flags.Lookup(name); f != nil {
		if shared, ok := f.Value.(*sharedFlag); ok {
			return *shared
		}
	}
	return nil
}

// set gives settings to the flags, and refuses those that are unknown, missing or of no effect.
func (c *choices) set(settings []wire.Setting) (err error) {
	for _, s := range settings {
		before, again := c.given[s.Name]
		if c.flags.Lookup(s.Name) == nil {
			return unknownSetting(c.flags, s.Name)
		} else if again && before != s.Value && slices.ContainsFunc(c.shared(s.Name), option.single) {
			return fmt.Errorf("--%s is given twice, as %.80q and %.80q, but takes one value", s.Name, before, s.Value)
		} else if err := c.flags.Set(s.Name, s.Value); err != nil {
			return fmt.Errorf("--%s %.80q: %w", s.Name, s.Value, err)
		}
		c.given[s.Name] = s.Value
	}
	heeds := func(o option) bool { return o.tag.Get("with") == "" || c.has(o.tag.Get("with")) }
	c.flags.VisitAll(func(f *flag.Flag) {
		switch options := c.shared(f.Name); {
		case !c.has(f.Name) && slices.ContainsFunc(options, option.required):
			err = fmt.Errorf("%s needs --%s", c.flags.Name(), f.Name)
		case c.has(f.Name) && len(options) > 0 && !slices.ContainsFunc(options, heeds):
			err = fmt.Errorf("--%s has no effect without --%s: add that, or leave it out", f.Name, options[0].tag.Get("with"))
		}
	})
	if c.has("target") && len(c.shared("target")) > 1 {
		return errOnePath
	}
	for _, s := range c.steps {
		err = cmp.Or(err, checkClashes(s.options()))
	}
	return err
}

func (c *choices) has(name string) bool {
	_, given := c.given[name]
	return given
}

// useWeights turns on --weighted for the programs that have it, unless it was given.
func (c *choices) useWeights() {
	if !c.has("weighted") {
		for _, o := range c.shared("weighted") {
			o.value.SetBool(true)
		}
	}
}

func unknownSetting(flags *flag.FlagSet, name string) error {
	var names []string
	flags.VisitAll(func(f *flag.Flag) { names = append(names, f.Name) })
	return fmt.Errorf("%s has no setting %.80q; it has %s", flags.Name(), name, strings.Join(names, ", "))
}
