package process

import (
	"bytes"
	"fmt"
	"os/exec"
)

// TellsMappedPages is true where the kernel counts them apart.
const TellsMappedPages = false

func eachProcess(visit func(pid, group int, measure func(exact bool) Use)) {
	table, _ := exec.Command("/bin/ps", "-A", "-o", "pid=,pgid=,rss=").Output() // The next look may succeed.
	for line := range bytes.Lines(table) {
		var pid, group int
		var kilobytes int64
		if _, err := fmt.Sscan(string(line), &pid, &group, &kilobytes); err == nil {
			visit(pid, group, func(bool) Use { return Use{Held: kilobytes << 10, Peak: kilobytes << 10} })
		}
	}
}

// preferForOOM does nothing: macOS has no such setting.
func preferForOOM(int) {}
