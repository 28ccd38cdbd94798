package output_test

import (
	"os"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/outputspec"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func TestWhatANameAsksFor(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("tmp.kQz3", 0o777); err != nil {
		t.Fatal(err)
	}
	for want, names := range map[string]string{
		"file":    "a.csv A.TSV a.b.jsonl s3://b/a.parquet a.graphml a.GEXF",
		"folder":  "out out.v2 run-2024.01.05 ranks.txt .hidden a.gml/out a.feather/ a.csv/ a.gexf/ s3://b/a.csv/ tmp.kQz3",
		"refused": "a.feather a.gml a.arrow a.XLS a.dot a.csv.gz a.tsv.bz2 a.h5 a.json s3://b/a.orc",
	} {
		for name := range strings.FieldsSeq(names) {
			spec, got := wire.JobSpec{Output: name}, "folder"
			if err := outputspec.Settle(&spec); err != nil {
				got = "refused"
			} else if _, single := output.Format(spec.Output); single {
				got = "file"
			}
			if got != want {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
		}
	}
}

func TestFormatsThatDoNotFit(t *testing.T) {
	for words, spec := range map[string]wire.JobSpec{
		"named as csv":           {Output: "a.csv", OutputFormat: "parquet"},
		"named as gexf":          {Output: "a.gexf"},
		`format "graphml"`:       {Output: "a", OutputFormat: "graphml"},
		`format "xml"`:           {EdgesOutput: "a", EdgesFormat: "xml"},
		"cannot be a .gexf file": {EdgesOutput: "a.gexf", EdgesFormat: "gexf"},
	} {
		fssuite.Folder{T: t}.Refused(outputspec.CheckFormats(&spec), words)
	}
}

func TestAnOutputThatTheNextJobWouldReadIsRefused(t *testing.T) {
	f := local(t)
	f.Put(tree{"in/sub/": "", "in[1]/": "", "elsewhere/": ""})
	for name, to := range map[string]string{"alias": "in", "inward": "in/sub", "in/outward": "../elsewhere"} {
		f.Must(os.Symlink(to, f.At(name)))
	}
	bucket := fssuite.Folder{T: t, FS: newMemory(), URL: "s3://top"}
	for _, c := range []struct {
		fssuite.Folder
		input, refused, allowed string
	}{
		{f, "in", "in/out in/r.csv in/new/out in/_day=1 alias/out inward/out in/outward/out", "in2 in.csv in/_out in/.new/out in/_new/r.csv"},
		{f, "alias", "in/out", "out"},
		{f, "in/*.csv", "in/r.csv alias/r.csv", "in/r.tsv in/out in/_r.csv in/sub/r.csv r.csv"},
		{f, "i?/*/*.parquet", "in/out", "in/r.csv in/new/out"},
		{f, "in[1]", "in[1]/out", "in1/out"},
		{bucket, "in", "in/out", "in2/out in/_out"},
		{bucket, "*/*.csv", "in/r.csv", "in/out r.csv"},
	} {
		check := func(name string) error {
			spec := wire.JobSpec{Inputs: []storage.Input{{URL: c.At(c.input)}}, Output: c.At(name), OutputFormat: "parquet"}
			return outputspec.TargetsOf(&spec, "job", "").Check(t.Context(), c.FS, spec.Inputs, nil)
		}
		for name := range strings.FieldsSeq(c.refused) {
			c.Refused(check(name), name+" would become part of the input")
		}
		for name := range strings.FieldsSeq(c.allowed) {
			c.Must(check(name))
		}
	}
}

func TestOutputsMayNotOverlap(t *testing.T) {
	f := local(t)
	f.Must(os.Symlink(f.URL, f.At("link")))
	for _, names := range [][2]string{{"a.csv", "a.csv"}, {"a", "a/b.csv"}, {"a/b/c", "a"}, {"a", "link/a"}} {
		targets := outputspec.TargetsOf(&wire.JobSpec{Output: f.At(names[0]), EdgesOutput: f.At(names[1])}, "job", "")
		f.Refused(targets.Check(t.Context(), f.FS, nil, nil), "the job's other output")
	}
	f.Must(outputspec.TargetsOf(&wire.JobSpec{Output: f.At("a"), EdgesOutput: f.At("ab")}, "job", "").Check(t.Context(), f.FS, nil, nil))
}

// eachPair stages every way to publish a result beside every way to publish edges, with and without renames.
func eachPair(t *testing.T, test func(stage func() pair)) {
	for _, root := range []string{"s3://bucket", "hdfs://namenode"} {
		for _, result := range fssuite.Publications {
			for _, edges := range fssuite.Publications {
				test(func() pair {
					p := pair{memory: newMemory(), cases: [2]fssuite.Publication{result, edges}, targets: make(output.Targets, 2)}
					for i, name := range []string{"result", "edges"} {
						p.folders[i] = fssuite.Folder{T: t, FS: p.memory, URL: storage.Join(root, name)}
						p.memory.entries[p.folders[i].URL] = nil
						p.targets[i], p.parts[i] = p.cases[i].Stage(p.folders[i])
					}
					return p
				})
			}
		}
	}
}

type pair struct {
	memory  memory
	cases   [2]fssuite.Publication
	folders [2]fssuite.Folder
	targets output.Targets
	parts   [2][]output.Part
}

func (p pair) publish(t *testing.T) error {
	return p.targets.Publish(t.Context(), p.memory, fssuite.WinningEpoch, p.parts[:]...)
}

func TestAFaultInEitherOutputPublishesNeither(t *testing.T) {
	eachPair(t, func(stage func() pair) {
		for i := range 2 {
			short, taken := stage(), stage()
			short.parts[i][1].Size++
			short.folders[i].Refused(short.publish(t), "but its task wrote")

			taken.targets[i].Overwrite = false
			if _, single := output.Format(taken.cases[i].Output); single {
				taken.folders[i].Put(tree{"out.tsv": "other"})
			} else {
				taken.folders[i].Put(tree{"out/part-00000": "other", "out/_SUCCESS": ""})
			}
			taken.folders[i].Refused(taken.publish(t), "already exists")

			for _, p := range []pair{short, taken} {
				other := p.folders[1-i]
				other.Must(p.targets.Discard(t.Context(), p.memory))
				for name, content := range other.Tree() {
					if content != p.cases[1-i].Before[name] {
						t.Fatalf("%s holds %q, though the other output failed", other.At(name), content)
					}
				}
			}
		}
	})
}

func TestTwoOutputsArePublishedAfterAnyCrash(t *testing.T) {
	eachPair(t, func(stage func() pair) {
		for limit, crashed := 0, true; crashed; limit++ {
			p, left := stage(), limit
			dying := p
			dying.memory.step = func() bool { left--; return left >= 0 }
			_ = dying.publish(t)
			crashed = left < 0
			if err := p.publish(t); err != nil {
				t.Fatalf("%s, after a crash at step %d: %v", p.targets, limit, err)
			}
			for i, f := range p.folders {
				f.Want(p.cases[i].After)
			}
		}
	})
}
