package replica

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
)

// repeatAfter spaces out one warning, which Raft gives several times a second while a master is down.
const repeatAfter = 30 * time.Second

// raftLogger sends Raft's lines to log. Its errors are warnings here: they are what a failover looks like.
func raftLogger(log *slog.Logger) hclog.Logger {
	logger := hclog.NewInterceptLogger(&hclog.LoggerOptions{Level: hclog.Off, Output: io.Discard})
	logger.RegisterSink(&sink{log: log, warned: map[string]time.Time{}})
	return logger
}

type sink struct {
	log    *slog.Logger
	mu     sync.Mutex
	warned map[string]time.Time
}

// Accept implements [hclog.SinkAdapter].
func (s *sink) Accept(_ string, from hclog.Level, message string, args ...any) {
	level := slog.LevelDebug
	if from >= hclog.Warn && s.due(message) {
		level = slog.LevelWarn
	}
	if !s.log.Enabled(context.Background(), level) {
		return
	}
	words := make([]any, len(args))
	for i, arg := range args {
		if format, ok := arg.(hclog.Format); ok {
			words[i] = fmt.Sprintf(format[0].(string), format[1:]...)
		} else {
			words[i] = fmt.Sprint(arg)
		}
	}
	s.log.Log(context.Background(), level, "raft: "+message, words...)
}

func (s *sink) due(message string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.warned[message]) < repeatAfter {
		return false
	}
	s.warned[message] = time.Now()
	return true
}
