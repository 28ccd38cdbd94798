package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// release holds what is the same for every platform.
type release struct {
	root    string
	version string
	// time is the commit's, and every file's.
	time time.Time
	// source holds the files that git tracks.
	source tree
	// completions holds a script for each shell.
	completions map[string][]byte
}

var validVersion = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?$`)

func gather(version string) (*release, error) {
	r := &release{completions: map[string][]byte{}}
	root, err := r.command(nil, "git", "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	r.root = strings.TrimSpace(string(root))
	if err := r.identify(version); err != nil {
		return nil, err
	}
	return r, r.readSource()
}

func (r *release) addCompletions() (err error) {
	for _, shell := range []string{"bash", "zsh", "fish"} {
		if r.completions[shell], err = r.command(nil, "go", "run", "./cmd/bspctl", "completion", shell); err != nil {
			return err
		}
	}
	return nil
}

func (r *release) identify(version string) error {
	commit, err := r.command(nil, "git", "log", "-1", "--format=%ct %h")
	if err != nil {
		return err
	}
	seconds, hash, _ := strings.Cut(strings.TrimSpace(string(commit)), " ")
	unix, err := strconv.ParseInt(seconds, 10, 64)
	if err != nil {
		return err
	}
	r.time = time.Unix(unix, 0).UTC()
	if version == "" {
		version = fmt.Sprintf("0.0.0-%s.g%s", r.time.Format("20060102150405"), hash)
		if tag, err := r.command(nil, "git", "describe", "--tags", "--exact-match", "--match", "v[0-9]*"); err == nil {
			version = strings.TrimSpace(string(tag))
		}
	}
	if r.version = strings.TrimPrefix(version, "v"); !validVersion.MatchString(r.version) {
		return fmt.Errorf("the version %q is not like 1.2.0 or 1.2.0-rc.1", version)
	}
	return nil
}

func (r *release) readSource() error {
	names, err := r.command(nil, "git", "ls-files", "-z")
	if err != nil {
		return err
	}
	r.source = tree{}
	for name := range strings.FieldsFuncSeq(string(names), func(r rune) bool { return r == 0 }) {
		path := filepath.Join(r.root, name)
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue // It was deleted, so the binary is built without it too.
		} else if err != nil {
			return err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		// Of a file's mode, only what git records may count. The rest depends on the umask.
		r.source[name] = plain(content)
		if info.Mode()&0o100 != 0 {
			r.source[name] = executable(content)
		}
	}
	return nil
}

func (r *release) compile(goos, goarch string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "bspdist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "bspctl")
	_, err = r.command([]string{"CGO_ENABLED=0", "GOOS=" + goos, "GOARCH=" + goarch}, "go", "build", "-trimpath", "-o", binary,
		"-ldflags=-s -w -X github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/command.release=v"+r.version, "./cmd/bspctl")
	if err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}

// installed returns the files that go below a prefix such as /usr.
func (r *release) installed(binary []byte) tree {
	t := tree{
		"bin/bspctl": executable(binary),
		"share/bash-completion/completions/bspctl":    plain(r.completions["bash"]),
		"share/fish/vendor_completions.d/bspctl.fish": plain(r.completions["fish"]),
		"share/doc/lockstep/LICENSE":                  r.source["LICENSE"],
	}
	t.add("share/lockstep/src", r.source)
	for name, f := range r.source {
		if name == "README.md" || strings.HasPrefix(name, "docs/") {
			t["share/doc/lockstep/"+name] = f
		}
	}
	return t
}

// archive returns a .tar.gz of one folder, which is laid out like /usr/local.
func (r *release) archive(folder string, binary []byte) ([]byte, error) {
	t := tree{folder + "/share/zsh/site-functions/_bspctl": plain(r.completions["zsh"])}
	t.add(folder, r.installed(binary))
	return t.pack("", r.time)
}

func (r *release) command(env []string, words ...string) ([]byte, error) {
	cmd := exec.Command(words[0], words[1:]...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = r.root, slices.Concat(os.Environ(), env), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", strings.Join(words, " "), err, &stderr)
	}
	return out, nil
}
