// Package wire declares what a client and a cluster tell each other about jobs: the [JobSpec] that is submitted, and
// the statuses that come back.
//
// Its types are sent and stored by field name, so a field is never renamed and keeps its meaning.
package wire

import (
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// JobID names a job. It is safe in a file name, and no other cluster's job has the same.
type JobID string

// JobSpec is what a user submits. The zero value of each field is its default.
type JobSpec struct {
	// Name labels the job in listings.
	Name    string
	Program Program
	// Args are the words after "--".
	Args []string
	// Settings are the named flags meant for the program, in the order given. A name may repeat.
	Settings []Setting
	// Files are side files and folders, which tasks find by name, and the variables that the job sets.
	Files []Artifact
	// Env names variables that the job asks its grooms to share. Their values never travel.
	Env []string

	Inputs []storage.Input
	// Stdin is what the inputs with the URL [Stdin] read.
	Stdin *Artifact `codec:",omitempty"`
	// Output is a folder or a single file. If it is empty, the result is kept in the cluster's store
	// for the client to fetch.
	Output string
	// OutputFormat is "tsv", "csv", "jsonl", "parquet", "graphml" or "gexf", or empty for text meant for a person.
	OutputFormat string
	// EdgesOutput, if set, is a folder or a single file for the edges of the job's graph, as a table in EdgesFormat.
	EdgesOutput string `codec:",omitempty"`
	EdgesFormat string `codec:",omitempty"`
	Overwrite   bool
	// Umask decides the modes of a new output. The client fills in its own; without one, the daemons' own apply.
	Umask *fs.FileMode `codec:",omitempty"`
	// NoPreview spares a job the work of its [Preview], if nobody will look at its page.
	NoPreview bool `codec:",omitempty"`

	// Tasks is the number of splits. By default there is one per live groom, fewer for a small input.
	Tasks int
	// Memory is the bytes that each task may use.
	Memory   int64
	Priority Priority
	Queue    string

	// CheckpointEvery is a number of supersteps. By default checkpoints are spaced by their cost, and
	// [NoCheckpoints] turns them off.
	CheckpointEvery int
	// BarrierWindow, if set, overrides the program's own.
	BarrierWindow *int
	// MaxAttempts is how many attempts may fail in a row without a new checkpoint between them.
	MaxAttempts int
	// SuperstepTimeout fails the job, with its stacks, when a task computes this long without a barrier.
	SuperstepTimeout time.Duration
}

// Stdin is the URL of an input that was staged from a stream.
const Stdin = "-"

// Upload starts the URL of an input that the client sends with the job, so that the cluster need not see it. The path
// of a local file follows, and in a submitted spec the name of the side file that holds it.
const Upload = "upload://"

// NoCheckpoints is the [JobSpec.CheckpointEvery] of a job that takes none.
const NoCheckpoints = -1

// Program is the code of a job: either a built-in or an executable.
type Program struct {
	Builtin    string
	Executable *Artifact
	// Platform is the executable's GOOS/GOARCH.
	Platform string
}

// Artifact is a file that was staged to the cluster's store.
type Artifact struct {
	// Name is a file name without a folder.
	Name string
	// Digest is its SHA-256 in hexadecimal.
	Digest string
	Size   int64
	Kind   ArtifactKind `codec:",omitempty"`
}

// ArtifactKind says what a groom makes of one of [JobSpec.Files]. Without one, it is a side file.
type ArtifactKind string

// The kinds of artifact.
const (
	// Folder is a ZIP archive, which is unpacked as a folder of the artifact's name.
	Folder ArtifactKind = "folder"
	// Variables holds variables for the workers' environment. They may be secrets, so they stay out of the spec,
	// which is in every master's log and snapshots.
	Variables ArtifactKind = "variables"
)

// Setting is one named flag.
type Setting struct{ Name, Value string }

// Priority orders waiting jobs. The zero value is [Normal].
type Priority int8

// The priorities, lowest first.
const (
	VeryLow Priority = iota - 2
	Low
	Normal
	High
	VeryHigh
)

var priorityNames = []string{"very-low", "low", "normal", "high", "very-high"}

func (p Priority) String() string {
	if p < VeryLow || p > VeryHigh {
		return fmt.Sprintf("priority(%d)", int8(p))
	}
	return priorityNames[p-VeryLow]
}

// MarshalText implements [encoding.TextMarshaler].
func (p Priority) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Priority) UnmarshalText(text []byte) error {
	i := slices.Index(priorityNames, string(text))
	if i < 0 {
		return fmt.Errorf("unknown priority %q: choose from %v", text, priorityNames)
	}
	*p = VeryLow + Priority(i)
	return nil
}
