// Bspdist builds Lockstep's releases: an archive and a Python wheel for each platform, a Debian package and a container
// image for each Linux one, and their checksums. Run it in a git checkout; it needs only Go and git.
//
//	go run ./cmd/bspdist [-version 1.2.0] [-platforms linux/amd64] [-output dist] [-wheels]
//
// Every release carries the module's source in share/lockstep/src, where bspctl init looks for it.
// The same commit and the same Go give the same bytes.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	version := flag.String("version", "", "the release's `version` (default the commit's tag, or else its date and hash)")
	platforms := flag.String("platforms", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64", "the `list` of GOOS/GOARCH to build for")
	output := flag.String("output", "dist", "the `folder` to write to")
	wheels := flag.Bool("wheels", false, "write only the wheels")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*version, strings.Split(*platforms, ","), *output, *wheels); err != nil {
		fmt.Fprintln(os.Stderr, "bspdist:", err)
		os.Exit(1)
	}
}

func run(version string, platforms []string, output string, onlyWheels bool) error {
	for _, platform := range platforms {
		if wheelPlatforms[platform] == nil {
			return fmt.Errorf("cannot build for %q: choose linux or darwin, then /amd64 or /arm64", platform)
		}
	}
	r, err := gather(version)
	if err == nil && !onlyWheels {
		err = r.addCompletions()
	}
	if err != nil {
		return err
	}
	if err := os.MkdirAll(output, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		packages, err := r.packages(platform, onlyWheels)
		if err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(packages)) {
			sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(packages[name]), name)
			fmt.Println(filepath.Join(output, name))
			if err := os.WriteFile(filepath.Join(output, name), packages[name], 0o644); err != nil {
				return err
			}
		}
	}
	if onlyWheels {
		return nil
	}
	return os.WriteFile(filepath.Join(output, "SHA256SUMS"), sums, 0o644)
}

// packages compiles bspctl for a platform, and returns each package of it by its file's name.
func (r *release) packages(platform string, onlyWheel bool) (map[string][]byte, error) {
	goos, goarch, _ := strings.Cut(platform, "/")
	binary, err := r.compile(goos, goarch)
	if err != nil {
		return nil, err
	}
	name, wheel, err := r.wheel(platform, binary)
	packages := map[string][]byte{name: wheel}
	if err != nil || onlyWheel {
		return packages, err
	}
	folder := fmt.Sprintf("lockstep-%s-%s-%s", r.version, goos, goarch)
	if packages[folder+".tar.gz"], err = r.archive(folder, binary); err != nil || goos != "linux" {
		return packages, err
	}
	if packages[fmt.Sprintf("lockstep_%s_%s.deb", r.debianVersion(), goarch)], err = r.debian(goarch, binary); err != nil {
		return nil, err
	}
	packages[fmt.Sprintf("lockstep-%s-image-%s.tar", r.version, goarch)], err = r.image(goarch, binary)
	return packages, err
}
