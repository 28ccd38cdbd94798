package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// exited is a command that succeeded.
type exited struct {
	stdout, stderr string
	seconds, cpu   float64
	// peak is resident memory in bytes, or 0 if it is not known.
	peak float64
}

// execute runs a command, with some variables added to the environment.
func execute(ctx context.Context, env []string, argv ...string) (exited, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = append(cmd.Environ(), env...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	// mpirun stops its children only if it is asked nicely.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	began := time.Now()
	if err := cmd.Run(); err != nil {
		last := stderr.Bytes()[max(0, stderr.Len()-1000):]
		return exited{}, fmt.Errorf("%s: %w: %s", filepath.Base(argv[0]), err, bytes.TrimSpace(last))
	}
	e := exited{seconds: time.Since(began).Seconds(), stdout: stdout.String(), stderr: stderr.String()}
	e.cpu = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	// Linux starts a child's peak at its parent's, so only a greater one is the child's own.
	if e.peak = float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss); runtime.GOOS == "linux" {
		if e.peak *= 1024; e.peak <= readStatus("/proc/self/status").peak {
			e.peak = 0
		}
	}
	return e, nil
}

type processStatus struct{ pid, parent, peak float64 }

var statusLines = regexp.MustCompile(`(?s)\nPid:\s+(\d+)\nPPid:\s+(\d+).*\nVmHWM:\s+(\d+) kB`)

// readStatus reads a status file of Linux. It returns zeros for a process that has gone.
func readStatus(path string) processStatus {
	text, _ := os.ReadFile(path)
	found, err := numbers(statusLines, string(text))
	if err != nil {
		return processStatus{}
	}
	return processStatus{found[0], found[1], found[2] * 1024}
}

// watchPeaks follows some processes and their children until ctx ends. It returns the greatest, among
// them, of a process's peak plus its largest child's, or 0 on a system without /proc.
func watchPeaks(ctx context.Context, pids []int) (greatest float64) {
	own, child := map[float64]float64{}, map[float64]float64{}
	for ticks := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-ticks {
		files, _ := filepath.Glob("/proc/[0-9]*/status")
		for _, file := range files {
			s := readStatus(file)
			own[s.pid], child[s.parent] = s.peak, max(child[s.parent], s.peak)
		}
	}
	for _, pid := range pids {
		greatest = max(greatest, own[float64(pid)]+child[float64(pid)])
	}
	return greatest
}

// numbers returns the groups of a pattern's first match in a program's output.
func numbers(pattern *regexp.Regexp, output string) ([]float64, error) {
	match := pattern.FindStringSubmatch(output)
	if match == nil {
		return nil, fmt.Errorf("nothing like %q in the output %.500q", pattern, output)
	}
	found := make([]float64, len(match)-1)
	for i := range found {
		var err error
		if found[i], err = strconv.ParseFloat(match[i+1], 64); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// number returns the one group of a pattern's first match.
func number(pattern, output string) (float64, error) {
	found, err := numbers(regexp.MustCompile(pattern), output)
	if err != nil {
		return 0, err
	}
	return found[0], nil
}
