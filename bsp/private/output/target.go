// Package output publishes a job's result whole or not at all.
//
// Each attempt of a job writes its parts to a private staging folder. Once the master has
// logged the winning attempt, [Target.Publish] moves its parts into place. Publishing keeps no state outside
// the file system, so the next leader can repeat it after a crash, even while a deposed one is still at it.
//
// It is not for users, and may change in any release.
package output

import (
	"context"
	"errors"
	"fmt"
	iofs "io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/private/symlink"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Success names the empty file that marks an output folder as whole.
const Success = "_SUCCESS"

// ErrTaken marks an output that may not be replaced.
var ErrTaken = errors.New("already exists")

// Target is where a job's output goes.
type Target struct {
	// URL names the output, as [storage.Abs] spells it.
	URL string
	// IsFolder makes it a folder of parts, though its name asks for one file.
	IsFolder bool
	// PartFormat is the format of the parts, where it is known.
	PartFormat string
	// Job is the job's ID. It keeps the staging of different jobs apart.
	Job string
	// Overwrite lets the output replace an earlier one.
	Overwrite bool
	// Umask, if set, decides the modes of a new output in place of the umasks of those who write it.
	Umask *iofs.FileMode
	// Beside puts the staging folder beside the output on S3 too, where jobs of the first release have it.
	Beside bool
}

// Part is a file that a task committed to its attempt's staging folder.
type Part struct {
	Name string
	Size int64
	// Checksum is the CRC-32C of its content.
	Checksum uint32
}

// format is [Format] for the target.
func (t Target) format() (format string, single bool) {
	if t.IsFolder {
		return Format(t.URL + "/")
	}
	return Format(t.URL)
}

// PartName names a task's part: part-00000, with an extension for formats other than tsv.
func PartName(rank int, format string) string {
	if format == "tsv" || format == "" {
		return fmt.Sprintf("part-%05d", rank)
	}
	return fmt.Sprintf("part-%05d.%s", rank, format)
}

var partName = regexp.MustCompile(`^part-\d{5,}(\.[a-z]+)?$`)

// descriptor matches the names of a process's open files, which are other files in the process that publishes.
var descriptor = regexp.MustCompile(`^/(dev/std(in|out|err)|(dev|proc/self)/fd/\d+)$`)

// Check says whether a job may start. It refuses an existing output, other than an empty folder, unless
// Overwrite is set, and never accepts a folder that holds anything but a job's output. Nor does it accept
// an output that is, or holds, one of the job's inputs.
func (t Target) Check(ctx context.Context, fs storage.FS, inputs ...splitter.InputFile) error {
	parent := storage.Dir(t.URL)
	if parent == t.URL || !storage.IsPlace(parent) {
		return fmt.Errorf("output %s is a top folder; name a file or folder inside it", t.URL)
	}
	found, err := look(ctx, fs, t.URL)
	if errors.Is(err, storage.ErrDevice) || descriptor.MatchString(t.URL) {
		return fmt.Errorf("output %s %w; name a file or a folder, or for standard output use --output -", t.URL, storage.ErrDevice)
	} else if err != nil {
		return fmt.Errorf("output: %w", err)
	}
	holds := symlink.Holder(t.URL)
	for _, input := range inputs {
		if found.exists && (holds(input.URL) || found.holdsOnHDFS(input.File)) {
			return fmt.Errorf("output %s would replace the job's input %s; choose another name", t.URL, input.URL)
		}
	}
	return t.admit(found)
}

// firstFile returns the URL of the output if it is one file, and else that of its first part.
func (t Target) firstFile() string {
	if _, single := t.format(); !single {
		return storage.Join(t.URL, PartName(0, t.PartFormat))
	}
	return t.URL
}

// admit says whether the job may put its output where found is.
func (t Target) admit(found place) error {
	_, single := t.format()
	followed, err := symlink.Follow(t.URL)
	_, leadsToSingle := Format(followed)
	switch {
	case err != nil:
		return fmt.Errorf("output %s %w as a link to nothing; remove it, or choose another name", t.URL, ErrTaken)
	case single && !leadsToSingle && !found.Folder:
		return fmt.Errorf("output %s %w as a link to %s, which is not named as a job's output, so it is never replaced; "+
			"choose another name", t.URL, ErrTaken, followed)
	case !found.exists:
		return nil
	case single && found.Folder:
		return fmt.Errorf("output %s %w as a folder, but its name asks for one file; choose another name", t.URL, ErrTaken)
	case !single && !found.Folder:
		return fmt.Errorf("output %s %w as a file, but its name asks for a folder; choose another name", t.URL, ErrTaken)
	case found.Folder && len(found.children) == 0:
		return nil
	}
	if why := found.whyNotOutput(); why != "" {
		return fmt.Errorf("output %s %w and is not a job's output (%s), so it is never replaced; "+
			"choose another name", t.URL, ErrTaken, why)
	}
	if !t.Overwrite {
		return t.taken()
	}
	return nil
}

func (t Target) taken() error {
	return fmt.Errorf("output %s %w; choose another name, or replace it with --overwrite", t.URL, ErrTaken)
}

// place is what was seen at a URL. Staging folders are not among its children.
type place struct {
	storage.File
	exists   bool
	children []storage.File
}

func look(ctx context.Context, fs storage.FS, url string) (place, error) {
	file, err := fs.Stat(ctx, url)
	found := place{File: file, exists: true}
	if err == nil && file.Folder {
		found.children, err = fs.List(ctx, url)
		found.children = slices.DeleteFunc(found.children, func(child storage.File) bool {
			return child.Folder && storage.Scheme(url) == "s3" && strings.HasPrefix(storage.Base(child.URL), innerPrefix)
		})
	}
	if errors.Is(err, iofs.ErrNotExist) {
		return place{}, nil
	}
	return found, err
}

func (p place) child(name string) (storage.File, bool) {
	i, found := slices.BinarySearchFunc(p.children, name, func(child storage.File, name string) int {
		return strings.Compare(storage.Base(child.URL), name)
	})
	if !found {
		return storage.File{}, false
	}
	return p.children[i], true
}

func (p place) has(name string) bool {
	_, found := p.child(name)
	return found
}

// holdsOnHDFS reports whether file is at the place, or directly in it. A namenode has several names, but a
// version on HDFS holds the file's number.
func (p place) holdsOnHDFS(file storage.File) bool {
	child, _ := p.child(storage.Base(file.URL))
	onHDFS := storage.Scheme(p.URL) == "hdfs" && storage.Scheme(file.URL) == "hdfs"
	return onHDFS && file.Version != "" && (file.Version == p.Version || file.Version == child.Version)
}

// whyNotOutput gives the reason that a folder cannot be a job's output, whole or cut short, if there is one.
func (p place) whyNotOutput() string {
	marked := !p.Folder
	for _, child := range p.children {
		name := storage.Base(child.URL)
		marker := name == Success || strings.HasPrefix(name, claimPrefix)
		if child.Folder || !marker && !partName.MatchString(name) {
			return fmt.Sprintf("it holds %q", name)
		}
		marked = marked || marker
	}
	if !marked {
		return "it has no " + Success
	}
	return ""
}

// holds checks that the folder has each of parts at its size.
func (p place) holds(parts []Part) error {
	for _, part := range parts {
		file, found := p.child(part.Name)
		if !found {
			return fmt.Errorf("%s is missing: %w", part.Name, iofs.ErrNotExist)
		}
		if file.Size != part.Size {
			return badParts{fmt.Errorf("%s has %d bytes, but its task wrote %d", part.Name, file.Size, part.Size)}
		}
	}
	return nil
}

// strays returns the children that are neither among parts nor among others.
func (p place) strays(parts []Part, others ...string) []storage.File {
	known := map[string]bool{}
	for _, part := range parts {
		known[part.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(p.children), func(child storage.File) bool {
		name := storage.Base(child.URL)
		return known[name] || slices.Contains(others, name)
	})
}
