package terminal

import (
	"strings"
	"testing"
)

// hostile has an escape, a carriage return, a one-character escape, its raw byte, and a reversal of direction.
const hostile = "a\x1b[2J\r\u009b\x9b\u202e Zürich 東京\t\n"

func TestTextSpellsOutWhatATerminalObeys(t *testing.T) {
	const want = `a\x1b[2J\r\u009b\x9b\u202e Zürich 東京`
	if got := Text(hostile); got != want+"\t\n" {
		t.Errorf("Text gave %q", got)
	}
	if got := Line(hostile); got != want+`\t\n` {
		t.Errorf("Line gave %q", got)
	}
}

func TestWriterIsTextHoweverItIsCut(t *testing.T) {
	text := hostile + "😀\xe6\x9d"
	for size := 1; size <= len(text); size++ {
		var got strings.Builder
		w := NewWriter(&got)
		for i := 0; i < len(text); i += size {
			if _, err := w.Write([]byte(text[i:min(i+size, len(text))])); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Flush(); err != nil || got.String() != Text(text) {
			t.Errorf("in pieces of %d: %q, %v", size, &got, err)
		}
	}
}
