package logs

import (
	"fmt"
	"strings"
	"testing"
)

func readAll(t *testing.T, s *Store, name string) string {
	t.Helper()
	var all strings.Builder
	for offset := int64(0); ; {
		data, next, err := s.Read(t.Context(), name, offset)
		if err != nil {
			t.Fatal(err)
		}
		if len(data) == 0 {
			return all.String()
		}
		all.Write(data)
		offset = next
	}
}

func write(t *testing.T, s *Store, name string, pieces ...string) {
	t.Helper()
	w := s.Create(name, nil)
	for _, piece := range pieces {
		fmt.Fprint(w, piece)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(dir, 8*leastCost)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestALongLogKeepsItsEndInWholeLines(t *testing.T) {
	s := open(t, t.TempDir())
	var lines []string
	for i := range 2000 {
		lines = append(lines, fmt.Sprintf("%0999d", i), "\n")
	}
	write(t, s, "long", lines...)
	got := readAll(t, s, "long")
	if !strings.HasSuffix(strings.Join(lines, ""), got) || len(got)%1000 != 0 || len(got) < int(s.segment) || len(got) > 2*int(s.segment)+2000 {
		t.Errorf("kept %d bytes with segments of %d", len(got), s.segment)
	}
}

func TestALineWithoutEndIsBrokenAndKept(t *testing.T) {
	s := open(t, t.TempDir())
	line := strings.Repeat("x", 3*maxLine)
	write(t, s, "endless", line)
	if got := readAll(t, s, "endless"); strings.ReplaceAll(got, "\n", "") != line || strings.Index(got, "\n") >= maxLine {
		t.Errorf("got %d bytes in %d lines", len(got), strings.Count(got, "\n"))
	}
}

func TestTheOldestLogsGoEvenAcrossARestart(t *testing.T) {
	dir := t.TempDir()
	write(t, open(t, dir), "first", "hello\n")
	s := open(t, dir)
	for i := range 8 {
		if readAll(t, s, "first") == "" {
			t.Fatalf("the first log went after %d others", i)
		}
		write(t, s, fmt.Sprint(i), "hello\n")
	}
	if readAll(t, s, "first") != "" || readAll(t, s, "0") == "" {
		t.Error("the log that went was not the oldest")
	}
}

func TestStacksAreNotEchoedAfterMemoryWasRefused(t *testing.T) {
	s, err := Open(t.TempDir(), 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	const fault = "SIGSEGV: segmentation violation\nPC=0x435bdd m=4 sigcode=1 addr=0x0\n"
	for i, c := range []struct {
		said            string
		capped, starved bool
	}{
		{"runtime: out of memory: cannot allocate 4194304-byte block (3964928 in use)\nfatal error: out of memory\n", false, true},
		{"fatal error: runtime: cannot allocate memory\n", false, true},
		{"runtime/cgo: pthread_create failed: Resource temporarily unavailable\n", true, true},
		{fault, true, true},
		{fault, false, false},
		{fault + "signal arrived during cgo execution\n", true, false},
		{"panic: out of memory\n", true, false},
	} {
		var echo strings.Builder
		w := s.Create(fmt.Sprint("job.", i), &echo)
		w.Capped = c.capped
		fmt.Fprint(w, "working\n"+c.said+"goroutine 1\n")
		if err := w.Close(); err != nil || w.OutOfMemory() != c.starved || (echo.String() == "working\n") != c.starved {
			t.Errorf("%+v: echoed %q: %v", c, &echo, err)
		}
	}
}
