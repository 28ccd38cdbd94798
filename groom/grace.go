package groom

import (
	"context"
	"time"
)

const (
	// DefaultGrace ends within the 30 s that Kubernetes and Slurm leave between SIGTERM and SIGKILL.
	DefaultGrace = 25 * time.Second
	// leaderlessGrace is how long a groom that is stopping waits for a leader, without which no checkpoint counts.
	// It outlasts an election.
	leaderlessGrace = 4 * time.Second
)

// withGrace returns a context that outlasts ctx for as long as the groom's jobs need to stop at a checkpoint.
func (g *GroomServer) withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	if g.config.Grace == 0 {
		return context.WithCancel(ctx)
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	g.running.Go(func() {
		defer end()
		select {
		case <-ctx.Done():
			g.handOver(life)
		case <-life.Done():
		}
	})
	return life, end
}

// handOver tells the leader that the groom is stopping, and returns once that has taken all its attempts away or
// there is no more time.
func (g *GroomServer) handOver(ctx context.Context) {
	g.mu.Lock()
	g.info.Stopping = true
	if len(g.attempts) > 0 {
		g.config.Log.Info("stopping once its jobs have taken a checkpoint", "workers", len(g.attempts), "grace", g.config.Grace)
		g.contact.interrupt()
	}
	g.mu.Unlock()

	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for began, inTouch := time.Now(), time.Now(); ctx.Err() == nil; <-ticker.C {
		g.mu.Lock()
		workers := len(g.attempts)
		if g.contact.trouble == nil {
			inTouch = time.Now()
		}
		g.mu.Unlock()
		if workers == 0 {
			return
		}
		if time.Since(began) >= g.config.Grace || time.Since(inTouch) >= leaderlessGrace {
			g.config.Log.Warn("stopping workers that have not taken their checkpoint", "workers", workers, "waited", time.Since(began))
			return
		}
	}
}
