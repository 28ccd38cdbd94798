package output

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/private/symlink"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Targets are all the outputs of a job: its result, and then its edges if it writes them.
type Targets []Target

// String lists the URLs.
func (ts Targets) String() string {
	urls := make([]string, len(ts))
	for i, t := range ts {
		urls[i] = t.URL
	}
	return strings.Join(urls, " and ")
}

// Folders returns where the tasks of an attempt write the result, and the edges if there are any.
func (ts Targets) Folders(epoch uint64) (result, edges string) {
	if len(ts) > 1 {
		edges = ts[1].Folder(epoch)
	}
	return ts[0].Folder(epoch), edges
}

// Check is [Target.Check] for each, given the job's inputs and the files that they stand for. It also refuses an
// output that is or holds another, and one that the next job on the same inputs would read with them.
func (ts Targets) Check(ctx context.Context, fs storage.FS, inputs []storage.Input, files []splitter.InputFile) error {
	for i, t := range ts {
		for k, other := range ts {
			if i != k && strings.HasPrefix(symlink.Resolve(other.URL)+"/", symlink.Resolve(t.URL)+"/") {
				return fmt.Errorf("output %s is or holds the job's other output, %s; choose another name", t.URL, other.URL)
			}
		}
		if err := t.Check(ctx, fs, files...); err != nil {
			return err
		}
		for _, input := range inputs {
			if splitter.Covers(ctx, fs, input.URL, t.firstFile()) {
				return fmt.Errorf("output %s would become part of the input %s, and the next job would read it; "+
					"choose a name outside the input, or one that starts with _", t.URL, input.URL)
			}
		}
	}
	return nil
}

// Publish is [Target.Publish] for each, with its own list of parts. Nothing is moved into place until all are known
// to be whole and to have their places free. The result goes last, so that whoever sees it can read the others.
func (ts Targets) Publish(ctx context.Context, fs storage.FS, epoch uint64, parts ...[]Part) error {
	all := make([]publication, len(ts))
	for i, t := range ts {
		all[i] = publication{Target: t, fs: fs, folder: t.Folder(epoch), parts: parts[i]}
		for _, part := range parts[i] {
			if !partName.MatchString(part.Name) {
				return badParts{fmt.Errorf("publish %s: %q is not the name of a part", t.URL, part.Name)}
			}
		}
	}
	for i := range len(all) - 1 { // The one that goes first can still fail alone.
		if err := all[i].ready(ctx); err != nil {
			return err
		}
	}
	for _, p := range slices.Backward(all) {
		if err := p.publish(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Discard is [Target.Discard] for each.
func (ts Targets) Discard(ctx context.Context, fs storage.FS) (err error) {
	for _, t := range ts {
		err = errors.Join(err, t.Discard(ctx, fs))
	}
	return err
}
