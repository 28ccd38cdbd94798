package streaming

import (
	"bytes"
	"strings"
)

const (
	// maxLine is where a line that does not end is broken.
	maxLine = 16 << 10
	// maxEnding is how much of the log explains a child's exit.
	maxEnding = 2 << 10
)

// log passes what a child prints to its task's log, in whole lines, and remembers the end of it.
type log struct {
	printf     func(format string, args ...any)
	open, last []byte
}

func (l *log) Write(p []byte) (int, error) {
	l.last = append(l.last, p...)
	l.last = l.last[max(0, len(l.last)-maxEnding):]

	l.open = append(l.open, p...)
	if whole := bytes.LastIndexByte(l.open, '\n') + 1; whole > 0 {
		l.printf("%s", l.open[:whole])
		l.open = l.open[whole:]
	}
	if len(l.open) >= maxLine {
		l.flush()
	}
	return len(p), nil
}

func (l *log) flush() {
	if len(l.open) > 0 {
		l.printf("%s", l.open)
		l.open = nil
	}
}

func (l *log) tail() string { return strings.TrimSpace(strings.ToValidUTF8(string(l.last), "")) }
