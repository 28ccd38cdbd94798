package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
)

func TestAWheelHoldsThePackageAndTheBinary(t *testing.T) {
	settings, err := os.ReadFile("../../bsp/python/pyproject.toml")
	if err != nil {
		t.Fatal(err)
	}
	r := sample()
	r.source["bsp/python/pyproject.toml"] = plain(settings)
	name, content, err := r.wheel("darwin/arm64", []byte("binary"))
	if want := "lockstep_bsp-1.2.0rc1-py3-none-macosx_12_0_arm64.whl"; name != want || err != nil {
		t.Fatalf("the wheel is %s (%v), want %s", name, err, want)
	}
	if _, again, _ := r.wheel("darwin/arm64", []byte("binary")); !bytes.Equal(content, again) {
		t.Error("two wheels of one release differ")
	}
	wheel, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	const info = "lockstep_bsp-1.2.0rc1.dist-info/"
	want := map[string]string{
		"lockstep/bin/bspctl": "binary", "lockstep/graphs/graph.py": "class Graph(",
		info + "METADATA":         "\nRequires-Dist: pandas>=2; extra == \"pandas\"\n",
		info + "WHEEL":            "\nTag: py3-none-macosx_12_0_arm64\n",
		info + "entry_points.txt": "[console_scripts]\nbspctl = lockstep._bspctl:main\n",
	}
	for _, f := range wheel.File[:len(wheel.File)-1] {
		text, _ := fs.ReadFile(wheel, f.Name)
		sum := sha256.Sum256(text)
		want[info+"RECORD"] += fmt.Sprintf("%s,sha256=%s,%d\n", f.Name, base64.RawURLEncoding.EncodeToString(sum[:]), len(text))
		if runs := f.Mode()&0o111 != 0; runs != (f.Name == "lockstep/bin/bspctl") {
			t.Errorf("%s has the mode %v", f.Name, f.Mode())
		}
	}
	for name, part := range want {
		if text, err := fs.ReadFile(wheel, name); !strings.Contains(string(text), part) {
			t.Errorf("%s lacks %q (%v):\n%s", name, part, err, text)
		}
	}
	r.source["bsp/python/pyproject.toml"] = plain([]byte("[project]\nkeywords = []\n"))
	if _, _, err := r.wheel("linux/amd64", nil); err == nil {
		t.Error("a key that the wheel would lack was passed over")
	}
}

func TestPythonVersion(t *testing.T) {
	for version, want := range map[string]string{
		"1.2.0": "1.2.0", "1.2.0-rc.1": "1.2.0rc1", "1.2.0-beta2": "1.2.0b2", "1.2.0-alpha.3": "1.2.0a3",
		"0.0.0-20270101052000.g0754882": "0.0.0.dev20270101052000+g0754882", "1.2.0-Nightly.x": "1.2.0.dev0+nightly.x",
	} {
		if got := pythonVersion(version); got != want {
			t.Errorf("%s is %s, want %s", version, got, want)
		}
	}
}
