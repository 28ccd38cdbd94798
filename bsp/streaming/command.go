package streaming

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// command returns what runs the script.
func (e *environment) command(ctx context.Context, args []string) *exec.Cmd {
	script, words := e.key.script, e.interpreter
	cmd := exec.CommandContext(ctx, words[0], slices.Concat(words[1:], []string{script}, args)...)
	cmd.Dir = filepath.Dir(script)
	// On a groom the side files are beside the script. In a test they are wherever their author keeps them.
	modules := []string{e.client()}
	for _, path := range slices.Sorted(maps.Values(e.key.worker.SideFiles)) {
		if path, err := filepath.Abs(path); err == nil && filepath.Dir(path) != cmd.Dir {
			modules = append(modules, filepath.Dir(path))
		}
	}
	// Of two variables with one name, the later counts.
	cmd.Env = slices.Concat([]string{"PYTHONUNBUFFERED=1", "PYTHONUTF8=1", "PYTHONDONTWRITEBYTECODE=1"}, cmd.Environ(), []string{
		fmt.Sprint("LOCKSTEP_STREAMING=", version),
		prepend("PYTHONPATH", slices.Compact(modules)...),
		"PYTHONHASHSEED=0", // or hash(key) % size would differ between tasks and attempts
	})
	if e.virtual != "" {
		cmd.Env = append(cmd.Env, "VIRTUAL_ENV="+e.virtual, prepend("PATH", filepath.Dir(words[0])))
	}
	return cmd
}

// prepend returns a variable that lists folders, with some more at its start.
func prepend(name string, folders ...string) string {
	return name + "=" + strings.Join(append(folders, filepath.SplitList(os.Getenv(name))...), string(filepath.ListSeparator))
}

// interpreter reads the #! line itself, since the kernel would trip over a byte order mark or a CRLF,
// and wants the script to be executable.
func interpreter(script string) ([]string, error) {
	f, err := os.Open(script)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	head, _ := bufio.NewReader(f).Peek(1 << 10) // A script that cannot be read is the interpreter's to report.
	head = head[record.PastMark(head, 0):]
	line, marked := strings.CutPrefix(string(head[:record.NextLine(head, 0)]), "#!")
	switch words := strings.Fields(line); {
	case marked && len(words) > 0:
		return words, nil
	case filepath.Ext(script) == ".py":
		return []string{"python3"}, nil
	}
	return nil, fmt.Errorf("%s needs a #! line that names its interpreter, or a name that ends in .py", filepath.Base(script))
}
