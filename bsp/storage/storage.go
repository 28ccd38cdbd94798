// Package storage reaches files by URL, and describes a job's inputs and their splits.
//
// A URL is an absolute path, or scheme://rest. It is taken literally: nothing in it is percent-decoded.
// The package itself knows only local folders. A task reaches the other schemes through its groom, so that
// a program links none of their clients.
package storage

import (
	"context"
	"errors"
	"io"
	iofs "io/fs"
)

// FS is a file system. Its methods take whole URLs and are safe for concurrent use.
// An error about a missing file matches [io/fs.ErrNotExist].
type FS interface {
	// Stat describes one file or folder.
	Stat(ctx context.Context, url string) (File, error)
	// List describes the direct children of a folder, ordered by URL. A file listed without a Version
	// needs a Stat for the rest of its description.
	List(ctx context.Context, url string) ([]File, error)
	// Open opens file.URL; reads end with ctx. If file.Version is set and the file has another,
	// the error matches [ErrChanged].
	Open(ctx context.Context, file File) (Reader, error)
	// Create starts a file that replaces any other of its name. Where the file system has folders,
	// the parent must exist: removing a folder is how its late writers are fenced.
	Create(ctx context.Context, url string) (Writer, error)
	// Mkdir makes one folder, whose mode is perm less the umask. It is no error if the folder exists. Where
	// the file system has folders the parent must exist, so that one which vanished is not made again.
	Mkdir(ctx context.Context, url string, perm iofs.FileMode) error
	// Move renames a file, replacing any file of the new name. Where [Renames] holds it takes one step, and also
	// moves a folder, to a target that is absent or empty; for another the error matches [io/fs.ErrExist].
	// Elsewhere a crash can leave the file under both names, and the move can be repeated.
	Move(ctx context.Context, from, to string) error
	// Remove deletes a file, or a folder with all it holds. It is no error if there is none.
	Remove(ctx context.Context, url string) error
}

// Reader is an open file. ReadAt may be called concurrently, and on a remote file each call is a round
// trip, so read in megabytes.
type Reader interface {
	io.ReaderAt
	io.Closer
}

// Writer is a file being written. It appears under its name only when committed, and then whole.
type Writer interface {
	io.Writer
	// Commit makes the file durable and visible. It reports every write, sync and close error.
	Commit() error
	// Abort discards the file. After Commit it does nothing, so it can be deferred.
	Abort()
}

// Private is the mode of a folder that only its owner may enter.
const Private iofs.FileMode = 0o700

// ErrChanged reports a file that is no longer the one a job began with.
var ErrChanged = errors.New("changed since the job began")

// ErrDevice reports a URL that names neither a file nor a folder.
var ErrDevice = errors.New("is a pipe or a device")

// File describes a file or a folder.
type File struct {
	URL    string
	Size   int64
	Folder bool
	// Version differs whenever the content does.
	Version string
	// Blocks says which hosts hold which bytes. It is empty where every host is equally near.
	Blocks []Block
}

// Block is a run of a file's bytes with the hosts that hold it: groom names, host names or addresses.
type Block struct {
	Offset, Length int64
	Hosts          []string
}

// Input is a file, folder or glob that a job reads.
type Input struct {
	URL string `json:"url"`
	// Role tells the program what the input is for. It is empty for --input, and [RoleVertices] for --vertices.
	Role string `json:"role,omitempty"`
}

// RoleVertices marks an input that lists a graph's vertices.
const RoleVertices = "vertices"

// Range is a run of bytes in one input file. It may begin or end inside a record: a record belongs to
// the range that holds its first byte.
type Range struct {
	// File is the whole file, without its Blocks.
	File           File
	Role           string
	Offset, Length int64
	// Depth is how many of the folders above the file belong to the input: one that it names or matches, and those below.
	Depth int `codec:",omitempty"`
}

// Split is the input of one task. It may be empty.
type Split struct {
	Ranges []Range
	// Hosts are the hosts that hold most of the split, best first.
	Hosts []string
}
