package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/lockstep-bsp/lockstep/bsp/python"
)

// wheelPlatforms say where a binary runs. It is static, so any C library will do, and Go needs macOS 12.
var wheelPlatforms = map[string][]string{
	"linux/amd64":  {"manylinux_2_17_x86_64", "musllinux_1_1_x86_64"},
	"linux/arm64":  {"manylinux_2_17_aarch64", "musllinux_1_1_aarch64"},
	"darwin/amd64": {"macosx_12_0_x86_64"},
	"darwin/arm64": {"macosx_12_0_arm64"},
}

// project is the table of that name in pyproject.toml.
type project struct {
	Name, Description, License         string
	Dynamic, Classifiers, Dependencies []string
	RequiresPython                     string                       `toml:"requires-python"`
	Extras                             map[string][]string          `toml:"optional-dependencies"`
	EntryPoints                        map[string]map[string]string `toml:"entry-points"`
	Scripts                            map[string]string
}

// wheel returns the Python package with a binary inside, and the name that its file must have.
func (r *release) wheel(platform string, binary []byte) (name string, content []byte, err error) {
	var settings struct {
		Project     project
		BuildSystem any `toml:"build-system"`
		Tool        any
	}
	if err := toml.NewDecoder(bytes.NewReader(r.source["bsp/python/pyproject.toml"].content)).DisallowUnknownFields().Decode(&settings); err != nil {
		return "", nil, fmt.Errorf("bsp/python/pyproject.toml: %w", err)
	}
	p, version, tags := settings.Project, pythonVersion(r.version), wheelPlatforms[platform]
	stem := strings.ReplaceAll(p.Name, "-", "_") + "-" + version
	t := tree{"lockstep/bin/bspctl": executable(binary), "lockstep/py.typed": plain(nil)}
	t.add(stem+".dist-info", tree{
		"METADATA":         plain(p.metadata(version)),
		"WHEEL":            plain([]byte("Wheel-Version: 1.0\nGenerator: bspdist\nRoot-Is-Purelib: false\n" + lines("Tag: py3-none-%s", tags))),
		"entry_points.txt": plain(p.entryPoints()),
		"licenses/LICENSE": r.source["LICENSE"],
	})
	// These are the files that the binary gives to a script.
	err = fs.WalkDir(python.Client, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := python.Client.ReadFile(path)
		t[path] = plain(text)
		return err
	})
	if err != nil {
		return "", nil, err
	}
	content, err = r.zip(t, stem+".dist-info/RECORD")
	return fmt.Sprintf("%s-py3-none-%s.whl", stem, strings.Join(tags, ".")), content, err
}

func (p project) metadata(version string) []byte {
	text := fmt.Sprintf("Metadata-Version: 2.4\nName: %s\nVersion: %s\nSummary: %s\nLicense-Expression: %s\nLicense-File: LICENSE\nRequires-Python: %s\n",
		p.Name, version, p.Description, p.License, p.RequiresPython)
	text += lines("Classifier: %s", p.Classifiers) + lines("Requires-Dist: %s", p.Dependencies)
	for _, extra := range slices.Sorted(maps.Keys(p.Extras)) {
		text += "Provides-Extra: " + extra + "\n" + lines(`Requires-Dist: %s; extra == "`+extra+`"`, p.Extras[extra])
	}
	return []byte(text)
}

func (p project) entryPoints() (text []byte) {
	groups := map[string]map[string]string{"console_scripts": p.Scripts}
	maps.Copy(groups, p.EntryPoints)
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		text = fmt.Appendf(text, "[%s]\n", group)
		for _, name := range slices.Sorted(maps.Keys(groups[group])) {
			text = fmt.Appendf(text, "%s = %s\n", name, groups[group][name])
		}
	}
	return text
}

func lines(format string, values []string) (text string) {
	for _, value := range values {
		text += fmt.Sprintf(format+"\n", value)
	}
	return text
}

// zip packs the files, and last a record of their checksums.
func (r *release) zip(t tree, record string) ([]byte, error) {
	names := slices.Sorted(maps.Keys(t))
	var sums []byte
	for _, name := range names {
		sum := sha256.Sum256(t[name].content)
		sums = fmt.Appendf(sums, "%s,sha256=%s,%d\n", name, base64.RawURLEncoding.EncodeToString(sum[:]), len(t[name].content))
	}
	t[record] = plain(fmt.Appendf(sums, "%s,,\n", record))
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, name := range append(names, record) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: r.time}
		header.SetMode(fs.FileMode(t[name].mode))
		to, err := w.CreateHeader(header)
		if err == nil {
			_, err = to.Write(t[name].content)
		}
		if err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return packed.Bytes(), err
}

var (
	preRelease = regexp.MustCompile(`^(a|b|rc)(?:lpha|eta)?\.?(0|[1-9]\d*)$`)
	snapshot   = regexp.MustCompile(`^([1-9]\d*)\.(\w+)$`)
)

// pythonVersion spells a version as PEP 440 does, and so that it still sorts before the release that it leads to.
func pythonVersion(version string) string {
	number, rest, _ := strings.Cut(strings.ToLower(version), "-")
	switch {
	case rest == "":
		return number
	case preRelease.MatchString(rest):
		return number + preRelease.ReplaceAllString(rest, "$1$2")
	case snapshot.MatchString(rest):
		return number + snapshot.ReplaceAllString(rest, ".dev$1+$2")
	}
	return number + ".dev0+" + rest
}
