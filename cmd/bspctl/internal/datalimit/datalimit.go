// Package datalimit fits bspctl under a limit on its data (ulimit -d), or refuses to start. It does so as it is initialised.
//
// Past that limit Go's runtime ends the process with pages of stacks, and nothing is cleaned up. The package imports
// little, so that it is initialised before the others have taken memory and threads, and before a worker has
// taken its inherited sockets.
package datalimit

import (
	"os"
	"runtime"
	"strconv"
	"syscall"
)

// ThreadStack is the size of each thread's stack if this package has shrunk it, and otherwise 0.
var ThreadStack uint64

func init() {
	var data syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_DATA, &data) != nil {
		return
	}
	// In MiB, most of which is the tables of Go's runtime. A job that needs more has a worker process, which can end cleanly.
	if mib, least := int(data.Cur>>20), 104+runtime.GOMAXPROCS(0)/2; mib < least {
		_, _ = os.Stderr.WriteString("bspctl: the limit on a process's data (ulimit -d) is " + strconv.Itoa(mib) +
			" MiB, and bspctl needs at least " + strconv.Itoa(least) + " MiB; raise it\n")
		os.Exit(1)
	} else if data.Cur < 1<<62 {
		shrinkStacks()
	}
}
