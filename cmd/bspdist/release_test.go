package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/must"
)

// longName does not fit a plain tar header.
var longName = strings.Repeat("folder/", 20) + strings.Repeat("x", 101) + ".go"

func sample() *release {
	return &release{
		version: "1.2.0-rc.1", time: time.Unix(1e9, 0),
		source: tree{
			"go.mod": plain([]byte("module")), "LICENSE": plain([]byte("licence")),
			"docs/operating.md": plain([]byte("manual")), longName: plain([]byte("deep")),
		},
		completions: map[string][]byte{"bash": []byte("for bash"), "zsh": []byte("for zsh"), "fish": []byte("for fish")},
	}
}

// tool saves content as "package" in dir, and runs a command there.
func tool(t *testing.T, dir string, content []byte, words ...string) string {
	t.Helper()
	if _, err := exec.LookPath(words[0]); err != nil {
		t.Skipf("%s is not installed", words[0])
	}
	if err := os.WriteFile(filepath.Join(dir, "package"), content, 0o644); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", words, err, out)
	}
	return string(out)
}

func checkPrefix(t *testing.T, prefix string) {
	t.Helper()
	for name, want := range map[string]string{
		"bin/bspctl": "binary", "share/lockstep/src/go.mod": "module", "share/lockstep/src/" + longName: "deep",
		"share/doc/lockstep/docs/operating.md": "manual", "share/bash-completion/completions/bspctl": "for bash",
	} {
		if got, err := os.ReadFile(filepath.Join(prefix, name)); string(got) != want {
			t.Errorf("%s holds %q, want %q (%v)", name, got, want, err)
		}
	}
	if _, err := exec.LookPath(filepath.Join(prefix, "bin/bspctl")); err != nil {
		t.Error(err)
	}
}

func TestTarUnpacksTheArchive(t *testing.T) {
	archive, err := sample().archive("lockstep-1", []byte("binary"))
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := sample().archive("lockstep-1", []byte("binary")); !bytes.Equal(archive, again) {
		t.Error("two archives of one release differ")
	}
	dir := t.TempDir()
	tool(t, dir, archive, "tar", "xzf", "package")
	checkPrefix(t, filepath.Join(dir, "lockstep-1"))
}

func TestATarHasTheModesOfItsFilesAndFolders(t *testing.T) {
	files := tree{"bin/run": executable(nil), "tmp/": {mode: 0o1777}, "tmp/note": plain(nil)}
	var listed []string
	for line := range strings.Lines(tool(t, t.TempDir(), must.Get(files.pack("", time.Unix(1e9, 0))), "tar", "tvzf", "package")) {
		words := strings.Fields(line)
		listed = append(listed, words[0], words[len(words)-1])
	}
	if got, want := strings.Join(listed, " "), "drwxr-xr-x bin/ -rwxr-xr-x bin/run drwxrwxrwt tmp/ -rw-r--r-- tmp/note"; got != want {
		t.Errorf("the archive has %s, want %s", got, want)
	}
}

func TestDpkgUnpacksThePackage(t *testing.T) {
	deb, err := sample().debian("arm64", []byte("binary"))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if got := tool(t, dir, deb, "dpkg-deb", "--show", "--showformat=${Package} ${Version} ${Architecture}", "package"); got != "lockstep 1.2.0~rc.1 arm64" {
		t.Errorf("the package is %q", got)
	}
	tool(t, dir, deb, "dpkg-deb", "--raw-extract", "package", "root")
	checkPrefix(t, filepath.Join(dir, "root/usr"))
	tool(t, dir, deb, "sh", "-ec", `cd root; md5sum --quiet -c DEBIAN/md5sums
		for file in $(cat DEBIAN/conffiles); do test -s ".$file"; done
		for script in postinst prerm postrm; do test -x DEBIAN/$script; sh -n DEBIAN/$script; done
		for daemon in master groom; do
			grep -qx Environment=HADOOP_USER_NAME=lockstep usr/lib/systemd/system/lockstep-$daemon.service
		done
		grep -q 'groom run' usr/lib/systemd/system/lockstep-groom.service`)
}
