package main

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
)

// openMPI keeps Open MPI to shared memory and loopback, which also spares it a search for other fabrics.
var openMPI = []string{
	"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "OMPI_MCA_oob_tcp_if_include=lo", "OMPI_MCA_ess_singleton_isolated=1",
	// Otherwise its receiving threads spin, and take the cores from those that compute.
	"OMPI_MCA_mpi_yield_when_idle=1",
	"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
}

const grapeTimer = `run algorithm: (\S+) sec`

// grapeEngine is libgrape-lite, in processes that share the cores equally.
func (b *bench) grapeEngine(processes int) engine {
	name, launcher := "libgrape-lite", []string(nil)
	if n := strconv.Itoa(processes); processes > 1 {
		// By default mpirun would bind each process, with all its threads, to one core.
		name, launcher = name+", "+n+" processes", []string{"mpirun", "-n", n, "--host", "localhost:" + n, "--bind-to", "none"}
	}
	if b.grape == "" {
		return engine{name: name}
	}
	return engine{name, func(t task, folder string) (outcome, error) {
		threads := max(1, runtime.NumCPU()/processes)
		argv := slices.Concat(launcher, []string{b.grape, "--opt", "--efile", t.path, "--out_prefix", folder,
			fmt.Sprint("--load_concurrency=", threads), fmt.Sprint("--app_concurrency=", threads)})
		// Only the grid has a vertex file. On the Kronecker graph one slows the load by half or more, and speeds only
		// PageRank's compute, by up to a third.
		if t.vertices != "" {
			// "default" is not the default: it lets --opt choose, and it chooses ranges of ids over hashing.
			argv = append(argv, "--vfile", t.vertices, "--partitioner_type=default", "--idxer_type=default")
		}
		e, err := execute(b.ctx, openMPI, append(argv, t.words(t.grape)...)...)
		if err != nil {
			return outcome{}, err
		}
		o := outcome{total: e.seconds, peak: e.peak, agrees: func(ours *answer) error { return grapeAgrees(t.kernel, folder, ours) }}
		o.compute, err = number(grapeTimer, e.stderr)
		return o, err
	}}
}

func grapeAgrees(k kernel, folder string, ours *answer) error {
	theirs, err := readAnswer(filepath.Join(folder, "result_frag_*"))
	if err != nil {
		return err
	}
	if k == wcc {
		theirs.relabel() // It promises a label for each component, but not which.
	}
	return ours.matches(theirs)
}
