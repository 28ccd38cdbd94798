package pythontest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

// Wheel puts a version of the package "greeting" in a folder. Its module has that version as VERSION.
func Wheel(t testing.TB, folder, version string) {
	t.Helper()
	info := "greeting-" + version + ".dist-info/"
	var data bytes.Buffer
	wheel := zip.NewWriter(&data)
	err := wheel.AddFS(fstest.MapFS{
		"greeting.py":     {Data: fmt.Appendf(nil, "VERSION = %q\n", version), Mode: 0o644},
		info + "METADATA": {Data: fmt.Appendf(nil, "Metadata-Version: 2.1\nName: greeting\nVersion: %s\n", version), Mode: 0o644},
		info + "WHEEL":    {Data: []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"), Mode: 0o644},
		info + "RECORD":   {Data: []byte("greeting.py,,\n" + info + "METADATA,,\n" + info + "WHEEL,,\n" + info + "RECORD,,\n"), Mode: 0o644},
	})
	if err == nil {
		err = wheel.Close()
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, "greeting-"+version+"-py3-none-any.whl"), data.Bytes(), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}
