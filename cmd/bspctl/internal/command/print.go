package command

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstep-bsp/lockstep/bsp/private/symlink"
	"github.com/lockstep-bsp/lockstep/bsp/private/terminal"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
)

func declareJSON(flags *pflag.FlagSet) { flags.Bool("json", false, "print JSON") }

func wantsJSON(cmd *cobra.Command) bool { return cmd.Flag("json").Value.String() == "true" }

// show prints value if --json was given, and otherwise text.
func show(cmd *cobra.Command, value any, text string) error {
	if wantsJSON(cmd) {
		return display.JSON(cmd.OutOrStdout(), value)
	}
	_, err := io.WriteString(cmd.OutOrStdout(), text)
	return err
}

// tell prints a line on standard error.
func tell(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrln(terminal.Line(fmt.Sprintf(format, args...)))
}

// list makes an empty list [] in JSON, where a nil one is null.
func list[T any](items []T) []T { return append([]T{}, items...) }

// writeWhole makes a local file that appears only once write has succeeded.
func writeWhole(ctx context.Context, path string, overwrite bool, write func(io.Writer) error) error {
	url, err := storage.Abs(path)
	if err != nil {
		return err
	}
	if url, err = symlink.Follow(url); err != nil {
		return fmt.Errorf("%s is a link that leads nowhere: %w", path, err)
	}
	if info, err := os.Stat(url); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file; choose another name", path)
	} else if err == nil && !overwrite {
		return fmt.Errorf("%s already exists; choose another name, or replace it with --overwrite", path)
	}
	w, err := storage.Local{}.Create(ctx, url)
	if err != nil {
		return err
	}
	defer w.Abort()
	if err := write(w); err != nil {
		return err
	}
	return w.Commit()
}
