package process

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"github.com/lockstep-bsp/lockstep/bsp/private/machine"
)

// TellsMappedPages is true where the kernel counts them apart.
const TellsMappedPages = true

func eachProcess(visit func(pid, group int, measure func(exact bool) Use)) {
	entries, _ := os.ReadDir("/proc") // Without it nothing can be measured.
	for _, entry := range entries {
		name := entry.Name()
		pid, notProcess := strconv.Atoi(name)
		if notProcess != nil {
			continue
		}
		// Whatever fails below is a process that has just exited.
		group, _ := syscall.Getpgid(pid)
		visit(pid, group, func(exact bool) Use {
			sizes := machine.Sizes("/proc/"+name+"/status", "RssAnon", "VmHWM")
			if exact { // An old kernel lacks this, and another user's process may hide it.
				sizes[0] = cmp.Or(machine.Sizes("/proc/"+name+"/smaps_rollup", "Pss_Anon")[0], sizes[0])
			}
			return Use{Held: sizes[0], Peak: sizes[1]}
		})
	}
}

// preferForOOM makes the kernel kill the worker, rather than its groom, when the machine runs out of memory.
func preferForOOM(pid int) {
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), []byte("500"), 0) // A container may forbid it.
}
