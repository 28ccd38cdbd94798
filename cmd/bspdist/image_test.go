package main

import (
	"bytes"
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func sampleImage(t *testing.T) []byte {
	t.Helper()
	image, err := sample().image("arm64", []byte("binary"))
	if err != nil {
		t.Fatal(err)
	}
	return image
}

func TestTheImageIsAlwaysTheSameAndTrustsPublicAuthorities(t *testing.T) {
	if !bytes.Equal(sampleImage(t), sampleImage(t)) {
		t.Error("two images of one release differ")
	}
	if roots := publicRoots(); !x509.NewCertPool().AppendCertsFromPEM(roots) || bytes.Count(roots, []byte("BEGIN")) < 50 {
		t.Errorf("the authorities are\n%s", roots)
	}
}

// Copying checks each digest and size.
func TestSkopeoReadsTheImageInBothFormats(t *testing.T) {
	dir, image := t.TempDir(), sampleImage(t)
	for _, format := range []string{"oci", "docker"} {
		tool(t, dir, image, "skopeo", "copy", format+"-archive:package", "dir:"+format)
		got := tool(t, dir, image, "skopeo", "inspect", "--config", "--format={{.Architecture}} {{.Config.Entrypoint}}", "dir:"+format)
		if strings.TrimSpace(got) != "arm64 [/usr/bin/bspctl]" {
			t.Errorf("as %s, the image is %q", format, got)
		}
	}
	tool(t, dir, image, "sh", "-ec", `tar xzf "$(ls -S oci/* | head -n 1)"`)
	if got, err := os.ReadFile(filepath.Join(dir, "usr/bin/bspctl")); string(got) != "binary" {
		t.Errorf("bspctl holds %q (%v)", got, err)
	}
}
