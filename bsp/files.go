package bsp

import (
	"fmt"
	"io"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Split returns this task's share of the input, as ranges of bytes. It may be empty.
func (p *Peer) Split() storage.Split {
	split := p.task().Split()
	return storage.Split{Ranges: slices.Clone(split.Ranges), Hosts: slices.Clone(split.Hosts)}
}

// Files returns the file system in which to open the files of [Peer.Split].
func (p *Peer) Files() storage.FS { return p.task().Inputs() }

// SideFile returns the local path of a file that was submitted with --file, by its name without a folder.
func (p *Peer) SideFile(name string) (string, error) {
	path, ok := p.task().Config().SideFiles[name]
	if !ok {
		return "", fmt.Errorf("the job has no side file %q: submit it with --file", name)
	}
	return path, nil
}

// Output returns this task's part of the job's output. It is buffered, and a failed write fails the job,
// so a program need neither flush nor check it. Without --output, bspctl prints the parts by rank.
func (p *Peer) Output() io.Writer { return p.task().Output() }

// OutputFormat returns the format that the output's name asks for: "tsv", "csv", "jsonl" or "parquet",
// or "graphml" or "gexf", which only package graph can write. It is empty without --output, when the output is for
// a person to read.
func (p *Peer) OutputFormat() string { return p.task().Config().Assignment.Spec.OutputFormat }

// BeginsFile reports whether this task's part is where a header belongs: the start of a single output
// file, or of CSV on standard output. TSV there stays bare, for pipes.
func (p *Peer) BeginsFile() bool {
	spec := &p.task().Config().Assignment.Spec
	_, single := output.Format(spec.Output)
	return p.Rank() == 0 && (single || spec.Output == "" && spec.OutputFormat == "csv")
}
