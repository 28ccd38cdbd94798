package groom

import (
	"context"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/groom/internal/logs"
)

const watchInterval = 100 * time.Millisecond

// watch fails a worker that is frozen, until ctx ends.
func (a *attempt) watch(ctx context.Context) {
	// A frozen worker should be named by its own groom before the others blame their links to it.
	patience := a.LinkTimeout * 3 / 4
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	// Silence is counted in ticks, so that a groom that was frozen itself does not blame its worker.
	for silent := time.Duration(0); ; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		if silent += watchInterval; a.heard.Swap(false) {
			silent = 0
		}
		switch state := a.status().State; {
		case state == protocol.Starting && silent > 4*patience:
			a.fail(fmt.Errorf("the program has not called bsp.Main after %v", 4*patience))
		case state != protocol.Starting && silent > patience:
			a.fail(fmt.Errorf("the worker has been frozen for %v", patience))
		}
	}
}

// explainExit describes the end of a process that may have had no chance to report it.
func (a *attempt) explainExit(state *os.ProcessState, log *logs.Writer) error {
	if log.OutOfMemory() {
		return a.outOfMemory()
	}
	failure := &protocol.Failure{Kind: protocol.Crash}
	status := state.Sys().(syscall.WaitStatus)
	var how string
	switch {
	case status.Signaled() && status.Signal() == syscall.SIGKILL:
		how = "was killed (SIGKILL), by someone or for lack of memory"
	case status.Signaled():
		how = fmt.Sprintf("died of a signal (%v)", status.Signal())
	case a.status().State == protocol.Starting:
		how = fmt.Sprintf("exited with status %d before it called bsp.Main", status.ExitStatus())
	default:
		how = fmt.Sprintf("exited with status %d before its tasks had returned", status.ExitStatus())
	}
	failure.Message = "the worker " + how
	if !status.Signaled() {
		var headline string
		if headline, failure.Stack = log.ExitReport(); headline != "" {
			failure.Message += ": " + headline
		}
	}
	return failure
}
