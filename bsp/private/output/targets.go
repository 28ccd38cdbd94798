package output

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/private/symlink"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Targets are all the outputs of a job: its result, and then its edges if it writes them.
type Targets []Target

// TargetsOf returns the outputs of a job. A result that the spec does not name goes to unnamed.
func TargetsOf(spec *wire.JobSpec, job, unnamed string) Targets {
	if spec.Output != "" {
		unnamed = spec.Output
	}
	names := []string{unnamed}
	if spec.EdgesOutput != "" {
		names = append(names, spec.EdgesOutput)
	}
	targets := make(Targets, len(names))
	for i, name := range names {
		url, isFolder := name, false
		if _, single := Format(strings.TrimSuffix(name, "/")); single {
			url, isFolder = strings.CutSuffix(name, "/")
		}
		targets[i] = Target{URL: url, IsFolder: isFolder, Job: job, Overwrite: spec.Overwrite, Umask: spec.Umask}
	}
	return targets
}

// Named returns the URLs of the outputs that a spec names.
func Named(spec *wire.JobSpec) (urls []string) {
	for _, t := range TargetsOf(spec, "", "") {
		if t.URL != "" {
			urls = append(urls, t.URL)
		}
	}
	return urls
}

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

// Check is [Target.Check] for each, and refuses one that is or holds another.
func (ts Targets) Check(ctx context.Context, fs storage.FS, inputs ...splitter.InputFile) error {
	for i, t := range ts {
		for k, other := range ts {
			if i != k && strings.HasPrefix(symlink.Resolve(other.URL)+"/", symlink.Resolve(t.URL)+"/") {
				return fmt.Errorf("output %s is or holds the job's other output, %s; choose another name", t.URL, other.URL)
			}
		}
		if err := t.Check(ctx, fs, inputs...); err != nil {
			return err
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

// ErrNoGraph is the failure of a program that was given an output for a graph, and wrote none.
var ErrNoGraph = errors.New("--edges-output and an --output of .graphml or .gexf need a graph program, " +
	"which writes its result with Graph.Write and nothing beside it; give this one a table as its --output")

// Written returns the parts that a finished task wrote, or [ErrNoGraph]. Those that it did not write have no name.
func Written(spec *wire.JobSpec, r *protocol.TaskReport) (result, edges Part, err error) {
	if NeedsGraph(spec) && !r.WroteGraph {
		err = ErrNoGraph
	}
	return Part{protocol.Clip(r.Part, 32), r.PartSize, r.PartChecksum}, Part{protocol.Clip(r.EdgePart, 32), r.EdgePartSize, r.EdgePartChecksum}, err
}
