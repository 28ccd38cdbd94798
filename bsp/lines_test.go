package bsp_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
)

// echoLines writes each line on its second reading, with a * if it is the first of a file, and refuses "bad".
func echoLines(p *bsp.Peer) error {
	for range p.Lines() {
		break
	}
	for line := range p.Lines() {
		if line.Text == "bad" {
			return line.Errorf("%s is no good", line.Text)
		}
		if line.First {
			fmt.Fprint(p.Output(), "*")
		}
		fmt.Fprintln(p.Output(), line.Text)
	}
	return nil
}

func saveInput(t *testing.T, folder, name, content string) string {
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func asUTF16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func asGzip(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	w.Close()
	return packed.String()
}

var waysToSave = []func(string) string{
	func(text string) string { return text },
	func(text string) string { return "\ufeff" + text },
	func(text string) string { return asUTF16(unicode.LittleEndian, text) },
	func(text string) string { return asGzip(asUTF16(unicode.BigEndian, text)) },
	asGzip,
}

func TestEachLineIsReadOnceHoweverItIsSavedAndCut(t *testing.T) {
	folder, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for range 150 {
		job, want := bsptest.Job{Tasks: 1 + random.IntN(12)}, ""
		for i := range 1 + random.IntN(3) {
			lines := make([]string, 1+random.IntN(6))
			for n := range lines {
				lines[n] = []string{"", "a", " ", `"é`, "😀😀"}[random.IntN(5)]
			}
			end := []string{"\n", "\r\n", "\r"}[random.IntN(3)]
			text := strings.Join(lines, end)
			if lines[len(lines)-1] == "" || random.IntN(2) == 0 {
				text += end
			}
			save := waysToSave[random.IntN(len(waysToSave))]
			job.Inputs = append(job.Inputs, saveInput(t, folder, fmt.Sprint(i), save(text)))
			want += "*" + strings.Join(lines, "\n") + "\n"
		}
		if got, err := bsptest.Run(t.Context(), echoLines, job); err != nil || got.Output != want {
			t.Fatalf("%d tasks read %q and gave %v, want %q", job.Tasks, got.Output, err, want)
		}
	}
}

func TestAnEmptyFileHasNoLines(t *testing.T) {
	job := bsptest.Job{Tasks: 2, Vertices: saveInput(t, t.TempDir(), "vertices", "not an input\n")}
	for _, save := range waysToSave {
		job.Inputs = append(job.Inputs, saveInput(t, t.TempDir(), "empty", save("")))
	}
	if got, err := bsptest.Run(t.Context(), echoLines, job); err != nil || got.Output != "" {
		t.Errorf("got %q and %v, want nothing", got.Output, err)
	}
}

func TestLinesAcrossBlocksAndUpToTheLimit(t *testing.T) {
	text := strings.Repeat("a line\r\n", 100_000) + strings.Repeat("x", bsp.MaxLine) + "\r\nlast\r\n"
	got, err := bsptest.Run(t.Context(), echoLines, bsptest.Job{Tasks: 3, Inputs: []string{saveInput(t, t.TempDir(), "in", text)}})
	if want := "*" + strings.ReplaceAll(text, "\r", ""); err != nil || got.Output != want {
		t.Errorf("got %d bytes and %v, want %d", len(got.Output), err, len(want))
	}
}

func TestBadInputIsNamedWithItsLine(t *testing.T) {
	late := strings.Repeat("fine\r\n", 200)
	type fault struct{ content, want string }
	faults := []fault{
		{late + "caf\xe9\n", `in:201: the line "caf\xe9" is not UTF-8`},
		{late + strings.Repeat("x", bsp.MaxLine+1) + "\n", "in:201: the line is longer than the limit of 16 MiB"},
		{asUTF16(unicode.LittleEndian, late)[2:], "in:1: a NUL byte"},
		{"PK\x03\x04" + late, "in: the zip archive is cut short"},
		{asGzip(late)[:30], "in: the gzip archive is cut short"},
	}
	for _, save := range waysToSave {
		faults = append(faults, fault{save(late + "bad\n" + late), "in:201: bad is no good"})
	}
	for _, f := range faults {
		_, err := bsptest.Run(t.Context(), echoLines, bsptest.Job{Tasks: 3, Inputs: []string{saveInput(t, t.TempDir(), "in", f.content)}})
		if err == nil || !strings.Contains(err.Error(), f.want) {
			t.Errorf("got %v, want %q", err, f.want)
		}
	}
}
