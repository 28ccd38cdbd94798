package census

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

func TestInspectCountsOverAllFiles(t *testing.T) {
	dir := t.TempDir()
	// The second file has text ids, among which 1 and 2 are those of the first and 01 is another.
	for name, text := range map[string]string{"a.csv": "src,dst,weight\n1,2,0.5\n", "b.csv": "dst,src\n1,2\nx,x\n01,x\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got, err := Inspect(t.Context(), storage.Local{}, []storage.Input{{URL: dir}}, graphio.Options{Undirected: true, Weights: graphio.OptionalWeights}, 2)
	want := Inspection{
		Summary: got.Summary, TextIDs: true, Listed: 4, Edges: 3, Loops: 1, Vertices: 4, Repeats: 1, First: []Edge{{"1", "2", 0.5}, {"2", "1", 1}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v\nwant %+v", got, err, want)
	}
}
