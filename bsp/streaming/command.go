package streaming

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// command returns what runs a script, with the Python client in the folder library.
func command(ctx context.Context, script string, args []string, library string) (*exec.Cmd, error) {
	script, err := filepath.Abs(script)
	if err != nil {
		return nil, err
	}
	words, err := interpreter(script)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, words[0], slices.Concat(words[1:], []string{script}, args)...)
	cmd.Dir = filepath.Dir(script)
	if more := os.Getenv("PYTHONPATH"); more != "" {
		library += string(filepath.ListSeparator) + more
	}
	cmd.Env = append(cmd.Environ(),
		fmt.Sprint("LOCKSTEP_STREAMING=", version),
		"PYTHONPATH="+library,
		"PYTHONHASHSEED=0", // or hash(key) % size would differ between tasks and attempts
		"PYTHONUNBUFFERED=1", "PYTHONUTF8=1", "PYTHONDONTWRITEBYTECODE=1",
	)
	return cmd, nil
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
