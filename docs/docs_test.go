// Package docs holds the manual to the code that it quotes.
package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var codeBlock = regexp.MustCompile("(?ms)^ *```(go|golang|py|python)\n(.*?)^ *```")

// The compiler, or ruff and mypy, check every source file. So a block that is a run of lines from one is sound.
func TestEveryGoAndPythonBlockIsQuotedFromASourceFile(t *testing.T) {
	files := readRepository(t)
	blocks := 0
	for page, text := range files[".md"] {
		for _, at := range codeBlock.FindAllStringSubmatchIndex(text, -1) {
			blocks++
			extension, block := "."+text[at[2]:][:2], text[at[4]:at[5]]
			found := false
			for _, source := range files[extension] {
				found = found || quotes(source, block)
			}
			if !found {
				t.Errorf("%s:%d: no %s file has these lines; quote an example or a test:\n%s", page, 1+strings.Count(text[:at[0]], "\n"), extension, block)
			}
		}
	}
	if blocks == 0 {
		t.Error("found no code in the manual")
	}
}

// A manual that nobody can read through is none. A page that grows must be paid for by cutting another.
func TestTheManualStaysShort(t *testing.T) {
	const most = 27_000
	words := 0
	for page, text := range readRepository(t)[".md"] {
		if page == "README.md" || strings.HasPrefix(page, "docs/") {
			words += len(strings.Fields(text))
		}
	}
	if words == 0 || words > most {
		t.Errorf("the README and docs have %d words, and may have %d", words, most)
	}
}

func TestTheTableOfExamplesIsComplete(t *testing.T) {
	files := readRepository(t)
	program := regexp.MustCompile(`^examples/(?:([^/]+)/main\.go|(python/.*\.py))$`)
	for _, extension := range []string{".go", ".py"} {
		for name := range files[extension] {
			if m := program.FindStringSubmatch(name); m != nil && !strings.Contains(files[".md"]["examples/README.md"], "("+m[1]+m[2]) {
				t.Errorf("examples/README.md has no link to %s", name)
			}
		}
	}
}

// quotes reports whether block is a run of the lines of source, all moved left or right by the same amount.
func quotes(source, block string) bool {
	lines, want := strings.Split(source, "\n"), dedent(strings.Split(strings.TrimRight(block, "\n"), "\n"))
	for i := 0; i+len(want) <= len(lines); i++ {
		if strings.HasSuffix(lines[i], want[0]) && slices.Equal(dedent(lines[i:i+len(want)]), want) {
			return true
		}
	}
	return false
}

func dedent(lines []string) (moved []string) {
	margin := lines[0][:len(lines[0])-len(strings.TrimLeft(lines[0], " \t"))]
	for _, line := range lines {
		moved = append(moved, strings.TrimPrefix(line, margin))
	}
	return moved
}

// readRepository returns the pages and the sources, by extension and then by path.
func readRepository(t *testing.T) map[string]map[string]string {
	t.Helper()
	root, files := os.DirFS(".."), map[string]map[string]string{".md": {}, ".go": {}, ".py": {}}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		// Other folders at the top are a developer's own, such as a cluster's or a virtual environment.
		top, _, nested := strings.Cut(name, "/")
		ours := slices.Contains([]string{".", "bsp", "cmd", "docs", "examples", "groom", "master", "sync"}, top)
		if err == nil && entry.IsDir() && !nested && !ours {
			return fs.SkipDir
		}
		if kind := files[path.Ext(name)]; err == nil && kind != nil && !entry.IsDir() {
			var text []byte
			text, err = fs.ReadFile(root, name)
			kind[name] = string(text)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
