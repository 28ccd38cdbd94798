package faults

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/must"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// tasks fills two grooms, so a job has a mesh, and can lose one of three.
const tasks = "4"

// tight is near the least that a worker of one task accepts, and sends the large input to scratch files.
// The undisturbed run goes without it.
const tight = " --memory 40MiB"

// workloads are the words after submit. An example is built first, and a name in braces is an
// input. The first three take three seeds in five.
var workloads = []string{
	"pagerank --input {kronecker} --undirected --iterations 300",
	"wcc,louvain,scc,kcore,pagerank --input {kronecker} --sizes --iterations 60",
	"examples/tokenring -- --rounds 400",

	"{plan.toml}",
	"wcc,louvain,pagerank --input {large} --iterations 60" + tight,
	"pagerank --input {saved} --iterations 200",
	"examples/pagerank --input {large} --iterations 60" + tight,
	"pagerank,kcore --input {saved-by-three} --iterations 60" + tight,
	"sssp --input {grid} --undirected --source 0",
	"bfs --input {grid} --undirected --source 0 --parents",
	"wcc --input {kronecker}",
	"cdlp --input {kronecker} --undirected --iterations 30",
	"lcc --input {kronecker}",
	"pagerank --input {grid} --weighted --personalize 0,77 --iterations 200",
	"triangles --input {kronecker}",
	"kcore --input {kronecker}",
	"scc --input {kronecker}",
	"louvain --input {kronecker}",
	"betweenness --input {grid} --undirected --samples 2",
	"leiden --input {kronecker}",
	"msf --input {grid} --undirected",
	"eigenvector,harmonic --input {kronecker} --undirected",
	"walks --input {kronecker} --walks 1 --length 20",
	"embed --input {kronecker} --dimensions 8",
	"similarity --input {grid} --undirected",
	"cycles --input {grid} --undirected",
	"hits --input {kronecker}",
	"degree --input {kronecker}",
	"examples/pagerank --input {kronecker} --iterations 200",
}

func workloadOf(seed int) string {
	if seed%5 < 3 {
		return workloads[seed%5]
	}
	return workloads[3+(seed/5*2+seed%5-3)%(len(workloads)-3)]
}

// bench holds the inputs, and what each workload gives when nothing goes wrong.
type bench struct {
	shell *bspctltest.Shell
	mu    sync.Mutex
	calm  map[string]outcome
}

// outcome is all that a fault must not change.
type outcome struct {
	digest     string
	supersteps int64
	facts      string
}

func newBench(t *testing.T) *bench {
	b := &bench{shell: bspctltest.NewShell(t), calm: map[string]outcome{}}
	b.shell.Run("generate", "kronecker", "--scale", "13", "--output", "kronecker")
	b.shell.Run("generate", "grid", "--side", "120", "--weights", "--output", "grid")
	b.shell.Run("generate", "kronecker", "--scale", "16", "--output", "large")
	b.shell.Run("submit", "save", "--input", "kronecker", "--tasks", tasks, "--output", "saved")
	b.shell.Run("submit", "save", "--input", "large", "--tasks", "3", "--output", "saved-by-three")
	b.shell.Write("plan.toml", `edges = [{input = "kronecker"}, {input = "grid"}]
step = [{run = "scc"}, {keep_largest = "component"}, {run = "kcore"}, {keep = "core >= 3"}, {run = "pagerank", iterations = 100}]`)
	return b
}

// submit returns the command for a workload, on the inputs in a folder.
func submit(t *testing.T, inputs, workload string, flags ...string) []string {
	words := strings.Fields(strings.NewReplacer("{", inputs+"/", "}", "").Replace(workload))
	if strings.HasPrefix(words[0], "examples/") {
		words[0] = bspctltest.Build(t, words[0])
	}
	return append(append([]string{"submit", words[0], "--tasks", tasks, "--output", "out"}, flags...), words[1:]...)
}

// start submits a workload to a cluster, which gets inputs of its own.
func (b *bench) start(t *testing.T, c *cluster, workload string, flags ...string) *bspctltest.Process {
	must.Get(0, os.CopyFS(c.inputs(), os.DirFS(b.shell.Dir)))
	return c.Start(submit(t, c.inputs(), workload, flags...)...)
}

// undisturbed runs a workload embedded, so a match also shows that placement changes no byte.
func (b *bench) undisturbed(t *testing.T, workload string) outcome {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, known := b.calm[workload]; !known {
		shell := bspctltest.NewShell(t)
		b.calm[workload] = outcomeOf(shell, bspctltest.JSON[wire.JobStatus](shell, submit(t, b.shell.Dir, strings.TrimSuffix(workload, tight))...))
	}
	return b.calm[workload]
}

func outcomeOf(shell *bspctltest.Shell, job wire.JobStatus) outcome {
	// This line says how the job recovered, not what it found.
	job.Summary = slices.DeleteFunc(job.Summary, func(f wire.Fact) bool { return f.Name == "recovery" })
	return outcome{digestOf(filepath.Join(shell.Dir, "out")), job.Superstep, fmt.Sprint(job.Counters, job.Summary)}
}

// digestOf sums the names and bytes of the files in a folder.
func digestOf(folder string) string {
	sum := sha256.New()
	for _, entry := range must.Get(os.ReadDir(folder)) {
		fmt.Fprintf(sum, "%s %x\n", entry.Name(), sha256.Sum256(must.Get(os.ReadFile(filepath.Join(folder, entry.Name())))))
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}
