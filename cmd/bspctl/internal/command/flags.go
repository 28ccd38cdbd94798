package command

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// takes accepts exactly the named arguments.
func takes(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("missing %s", strings.Join(names[len(args):], " and "))
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

// require marks flags that must be given.
func require(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		if err := cmd.MarkFlagRequired(name); err != nil {
			panic(err) // The flag was never declared.
		}
	}
}

// checkRequired names the required flags that were not given, as they are typed.
func checkRequired(cmd *cobra.Command, _ []string) error {
	var absent []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Annotations[cobra.BashCompOneRequiredFlag] != nil && !f.Changed {
			value, _ := pflag.UnquoteUsage(f)
			absent = append(absent, "--"+f.Name+" "+value)
		}
	})
	if len(absent) > 0 {
		return fmt.Errorf("%s needs %s", cmd.Name(), strings.Join(absent, " and "))
	}
	return nil
}

// repeatable reports whether a flag keeps every value that it is given, which its help then says.
func repeatable(f *pflag.Flag) bool {
	_, isList := f.Value.(pflag.SliceValue)
	return isList || strings.Contains(f.Usage, "repeatable")
}

// refuseRepeats makes a flag refuse a second value, unless it would keep both.
func refuseRepeats(f *pflag.Flag) {
	if !repeatable(f) {
		f.Value = &once{Value: f.Value}
	}
	if f.DefValue == "0s" {
		f.DefValue = "0" // The help leaves out a default of zero, but knows this one only in a value that is not wrapped.
	}
}

type once struct {
	pflag.Value
	given *string
}

func (o *once) Set(text string) error {
	if o.given != nil && *o.given != text {
		return fmt.Errorf("it takes one value, and was given %q already", *o.given)
	}
	o.given = &text
	return o.Value.Set(text)
}

// offer gives the shell the values to complete a flag with.
func offer(cmd *cobra.Command, name string, values ...string) {
	if err := cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)); err != nil {
		panic(err) // The flag was never declared.
	}
}

const unbounded = math.MaxInt32

// whole returns a flag's function that hands a whole number within bounds to set.
func whole(least, most int, set func(int)) func(string) error {
	return func(text string) error {
		n, err := strconv.Atoi(text)
		switch {
		case err == nil && n >= least && n <= most:
			set(n)
			return nil
		case most == unbounded && n <= most:
			return fmt.Errorf("want a whole number, %d or more", least)
		}
		return fmt.Errorf("want a whole number from %d to %d", least, most)
	}
}

// declareWhole adds a flag that sets n to a whole number within bounds. The help gives n's present value as the default.
func declareWhole(flags *pflag.FlagSet, n *int, name string, least, most int, usage string) {
	if *n != 0 {
		usage += fmt.Sprintf(" (default %d)", *n)
	}
	flags.Func(name, usage, whole(least, most, func(given int) { *n = given }))
}

// nonEmpty catches the shell variable that was never set, which must not pass for an absent flag.
func nonEmpty(text string) error {
	if text == "" {
		return errors.New("it is empty")
	}
	return nil
}

// forward adds a program's flags to a command's. Each that is given is checked by the program's own
// flag, and then appended to settings.
func forward(to *pflag.FlagSet, from *flag.FlagSet, settings *[]wire.Setting) {
	from.VisitAll(func(original *flag.Flag) {
		f := pflag.PFlagFromGoFlag(original)
		f.Value = setting{f.Value, f.Name, f.NoOptDefVal != "", settings}
		to.AddFlag(f)
	})
}

type setting struct {
	pflag.Value
	name     string
	isSwitch bool
	list     *[]wire.Setting
}

func (s setting) Set(text string) error {
	*s.list = append(*s.list, wire.Setting{Name: s.name, Value: text})
	return s.Value.Set(text)
}

// Type keeps the help from giving a switch a value.
func (s setting) Type() string {
	if s.isSwitch {
		return "bool"
	}
	return s.Value.Type()
}

// newFlagSection returns flags that the help shows under a title, in the order declared.
func newFlagSection(title string) *pflag.FlagSet {
	flags := pflag.NewFlagSet(title, pflag.ContinueOnError)
	flags.SortFlags = false
	return flags
}

// helpWidth is the column at which the help of flags wraps.
const helpWidth = 110

// addFlagSections adds flags to cmd, whose help shows each set apart.
func addFlagSections(cmd *cobra.Command, sections ...*pflag.FlagSet) {
	for _, section := range sections {
		cmd.Flags().AddFlagSet(section)
	}
	cmd.SetUsageFunc(func(cmd *cobra.Command) error {
		text := fmt.Sprintf("Usage:\n  %s\n\nExamples:\n%s\n", cmd.UseLine(), cmd.Example)
		if cmd.HasSubCommands() {
			text += "\nBuilt-in programs, each with its own --help:\n"
			for _, child := range cmd.Commands() {
				if !child.Hidden {
					text += fmt.Sprintf("  %-*s %s\n", child.NamePadding()+1, child.Name(), child.Short)
				}
			}
		}
		for _, section := range sections {
			if section.HasFlags() {
				text += fmt.Sprintf("\n%s:\n%s", section.Name(), section.FlagUsagesWrapped(helpWidth))
			}
		}
		_, err := fmt.Fprint(cmd.OutOrStderr(), text)
		return err
	})
}
