package command

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// usageError is a mistake in the command line itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// prepare makes every command set started when its own code begins, since whatever cobra refuses
// before that is wrong usage. It also makes a parent without a known child an error; cobra would succeed.
func prepare(cmd *cobra.Command, started *bool) {
	for _, child := range cmd.Commands() {
		prepare(child, started)
	}
	switch run := cmd.RunE; {
	case cmd.Name() == "help":
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if topic, rest, _ := cmd.Root().Find(args); len(rest) > 0 && topic.HasSubCommands() {
				return chooseChild(topic, rest)
			}
			return nil
		}
	case run == nil:
		cmd.Args, cmd.RunE = cobra.ArbitraryArgs, chooseChild
		cmd.FParseErrWhitelist.UnknownFlags = true // They belong to the child that was misspelt.
	default:
		cmd.PreRunE = checkRequired
		cmd.Flags().VisitAll(refuseRepeats)
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	}
}

func chooseChild(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		cmd.SetOut(cmd.ErrOrStderr())
		return errors.Join(cmd.Help(), errors.New("name a command"))
	}
	return fmt.Errorf("unknown command %q%s", args[0], suggest(cmd, args[0]))
}

// suggest names the commands that typed may have meant: grandchildren of cmd by that very name, or else
// children by a similar one.
func suggest(cmd *cobra.Command, typed string) string {
	var meant []string
	for _, child := range cmd.Commands() {
		for _, grandchild := range child.Commands() {
			if grandchild.Name() == typed {
				meant = append(meant, child.Name()+" "+typed)
			}
		}
	}
	if cmd.SuggestionsMinimumDistance = 2; len(meant) == 0 {
		meant = cmd.SuggestionsFor(typed)
	}
	if len(meant) == 0 {
		return ""
	}
	return fmt.Sprintf("; did you mean %s?", strings.Join(meant, " or "))
}

// explainFlag rewrites the errors of pflag that would not tell a user what to type instead.
func explainFlag(cmd *cobra.Command, err error) error {
	if meant := suggestFlag(cmd, err); meant != "" {
		return fmt.Errorf("%w%s", err, meant)
	}
	invalid, _ := errors.AsType[*pflag.InvalidValueError](err)
	number, _ := errors.AsType[*strconv.NumError](err)
	if invalid == nil || number == nil {
		return err
	}
	problem := map[string]string{
		"ParseBool": "want true or false", "ParseFloat": "want a number",
		"ParseInt": "want a whole number", "ParseUint": "want a whole number, 0 or more",
	}[number.Func]
	if errors.Is(number, strconv.ErrRange) {
		problem = "it is too large"
	}
	return fmt.Errorf("invalid argument %q for \"--%s\" flag: %s", invalid.GetValue(), invalid.GetFlag().Name, problem)
}

// suggestFlag names the flags that an unknown one may have meant, be it misspelt or given with one hyphen.
func suggestFlag(cmd *cobra.Command, err error) string {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return ""
	}
	typed := unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		typed, _, _ = strings.Cut(letters, "=")
	}
	return suggestName(cmd, typed)
}

func suggestName(cmd *cobra.Command, typed string) string {
	var flags cobra.Command // Cobra measures only the names of commands.
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		flags.AddCommand(&cobra.Command{Use: "--" + f.Name, Run: func(*cobra.Command, []string) {}})
	})
	return suggest(&flags, "--"+typed)
}
