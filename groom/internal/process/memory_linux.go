package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"
)

// MachineMemory returns the machine's memory in bytes.
func MachineMemory() (int64, error) {
	var info syscall.Sysinfo_t
	err := syscall.Sysinfo(&info)
	return int64(info.Totalram) * int64(info.Unit), os.NewSyscallError("sysinfo", err)
}

func resident(counts func(pid, group int) bool) (total int64, err error) {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, notProcess := strconv.Atoi(entry.Name())
		if notProcess != nil {
			continue
		}
		// Whatever fails below is a process that has just exited.
		if group, err := syscall.Getpgid(pid); err != nil || !counts(pid, group) {
			continue
		}
		statm, _ := os.ReadFile("/proc/" + entry.Name() + "/statm")
		var size, pages int64
		if _, err := fmt.Fscan(bytes.NewReader(statm), &size, &pages); err == nil {
			total += pages * int64(os.Getpagesize())
		}
	}
	return total, err
}

// preferForOOM makes the kernel kill the worker, rather than its groom, when the machine runs out of memory.
func preferForOOM(pid int) {
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), []byte("500"), 0) // A container may forbid it.
}
