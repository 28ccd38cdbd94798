package graphio

import (
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"os"
	"path/filepath"
	"testing"
)

func TestRead(t *testing.T) {
	p := filepath.Join(t.TempDir(), "e.txt")
	text := "# c\n1 2 3\n22 33 0.5\r\na b 1e3\nc d 2\n7 8 1"
	os.WriteFile(p, []byte(text), 0o600)
	n := int64(len(text))
	for cut := range n {
		f := storage.File{URL: p, Size: n}
		sum := 0.0
		_, err := Read(t.Context(), storage.Local{}, storage.Split{Ranges: []storage.Range{{File: f, Length: cut}, {File: f, Offset: cut, Length: n - cut}}}, Options{Weights: RequireWeights}, 1, func(_ int, b *Batch) error {
			for _, w := range b.Weights {
				sum += w
			}
			return nil
		})
		if err != nil || sum != 1006.5 {
			t.Fatal(cut, sum, err)
		}
	}
}
