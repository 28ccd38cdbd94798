package algo

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/graph"
	"github.com/lockstep-bsp/lockstep/bsp/graph/graphio"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// A Job is some programs that run on one load of a graph, and give one table.
type Job []Program

// Find returns the job of the programs in a list such as "pagerank,wcc".
func Find(names string) (job Job, err error) {
	var known []string
	all := Programs()
	for _, program := range all {
		known = append(known, program.Name)
	}
	asked := strings.Split(names, ",")
	for i, name := range asked {
		switch row := slices.Index(known, name); {
		case row < 0:
			return nil, fmt.Errorf("there is no built-in program %.80q; choose from %s", name, strings.Join(known, ", "))
		case slices.Contains(asked[:i], name):
			return nil, fmt.Errorf("%s is named twice, and would give the same columns again", name)
		default:
			job = append(job, all[row])
		}
	}
	return job, nil
}

// Flags returns the job's own flags, which check the values that they are given, and names those that are required.
// A flag goes to every program that has it.
func (j Job) Flags() (flags *flag.FlagSet, required []string) {
	r := j.newRun()
	r.flags.VisitAll(func(f *flag.Flag) {
		if slices.ContainsFunc(r.shared(f.Name), option.required) {
			required = append(required, f.Name)
		}
	})
	return r.flags, required
}

// Check refuses settings that the job does not have or could not run with.
func (j Job) Check(settings []wire.Setting) error {
	r := j.newRun()
	graphio.DeclareFlags(r.flags)
	for _, s := range settings {
		if r.flags.Lookup(s.Name) == nil {
			var names []string
			r.flags.VisitAll(func(f *flag.Flag) { names = append(names, f.Name) })
			return fmt.Errorf("%s has no setting %.80q; it has %s", r.flags.Name(), s.Name, strings.Join(names, ", "))
		}
		if err := r.flags.Set(s.Name, s.Value); err != nil {
			return fmt.Errorf("--%s %.80q: %w", s.Name, s.Value, err)
		}
	}
	_, err := graphio.OptionsOf(settings)
	return cmp.Or(err, r.check())
}

// Program returns the job as a program that takes its flags from its settings.
func (j Job) Program() bsp.Program {
	window := 0
	for _, program := range j {
		window = max(window, program.barrierWindow)
	}
	return bsp.Program{BarrierWindow: window, Run: func(p *bsp.Peer) error {
		r := j.newRun()
		if err := p.ParseFlags(r.flags); err != nil {
			return err
		}
		if err := r.check(); err != nil {
			return err
		}
		g, err := r.compute(p)
		if err != nil {
			return err
		}
		return r.write(g)
	}}
}

// jobRun is one task's run of a job.
type jobRun struct {
	programs Job
	steps    []step
	flags    *flag.FlagSet
	own      struct {
		Top int `least:"1" help:"write only the 'N' best rows by the first column, best first"`
	}
}

func (j Job) newRun() *jobRun {
	var names []string
	r := &jobRun{programs: j}
	for _, program := range j {
		names, r.steps = append(names, program.Name), append(r.steps, program.kernel.newStep())
	}
	r.flags = flag.NewFlagSet(strings.Join(names, ","), flag.ContinueOnError)
	r.declare(&r.own, "")
	for i, s := range r.steps {
		r.declare(s.options(), r.prefix(i, ": "))
	}
	return r
}

// prefix tells a step's lines from those of the others, if there are any.
func (r *jobRun) prefix(step int, separator string) string {
	if len(r.steps) == 1 {
		return ""
	}
	return r.programs[step].Name + separator
}

func (r *jobRun) declare(options any, prefix string) {
	for _, o := range optionsOf(options) {
		help := prefix + strings.ReplaceAll(o.tag.Get("help"), "'", "`")
		if f := r.flags.Lookup(o.name); f == nil {
			r.flags.Var(&sharedFlag{o}, o.name, help)
		} else {
			shared := f.Value.(*sharedFlag)
			*shared, f.DefValue, f.Usage = append(*shared, o), "", f.Usage+"; "+strings.ReplaceAll(help, "`", "")
		}
	}
}

// shared returns the options behind a flag, if it has any.
func (r *jobRun) shared(name string) []option {
	if f := r.flags.Lookup(name); f != nil {
		if shared, ok := f.Value.(*sharedFlag); ok {
			return *shared
		}
	}
	return nil
}

// check refuses flags that are missing, have no effect, or cannot go together.
func (r *jobRun) check() (err error) {
	given := map[string]bool{}
	r.flags.Visit(func(f *flag.Flag) { given[f.Name] = true })
	heeds := func(o option) bool { return o.tag.Get("with") == "" || given[o.tag.Get("with")] }
	r.flags.VisitAll(func(f *flag.Flag) {
		switch options := r.shared(f.Name); {
		case !given[f.Name] && slices.ContainsFunc(options, option.required):
			err = fmt.Errorf("%s needs --%s", r.flags.Name(), f.Name)
		case given[f.Name] && len(options) > 0 && !slices.ContainsFunc(options, heeds):
			err = fmt.Errorf("--%s has no effect without --%s: add that, or leave it out", f.Name, options[0].tag.Get("with"))
		}
	})
	if given["target"] && (given["top"] || len(r.shared("target")) > 1) {
		return errors.New("with --target the rows are those of one path, so it cannot go with --top or with a second search")
	}
	return err
}

// compute runs each step on its view of the graph, and returns the last view. The steps are turns of one loop,
// so that a recovery finds the results of those that had finished in a checkpoint.
func (r *jobRun) compute(p *bsp.Peer) (g *graph.Graph, err error) {
	views, results := make([]graph.Options, len(r.steps)), make([]any, len(r.steps))
	for i, s := range r.steps {
		views[i], results[i] = s.view(), s.result()
		p.DependOn(fmt.Append(nil, r.programs[i].Name, r.programs[i].revision))
	}
	view, err := graph.LoadViews(p, views...)
	if err != nil {
		return nil, err
	}
	for i := range p.Supersteps(results...) {
		p.Phase(bsp.Compute)
		if g, err = view(i); err == nil {
			err = r.steps[i].run(g, func(name, value string) { p.Summarize(r.prefix(i, " ")+name, value) })
		}
		if err != nil || i == len(r.steps)-1 {
			break
		}
	}
	return g, cmp.Or(p.Err(), err)
}

// columns returns those of each step. Where two steps have one name, each gets its program's in front.
func (r *jobRun) columns() [][]graph.Column {
	columns, uses := make([][]graph.Column, len(r.steps)), map[string]int{}
	for i, s := range r.steps {
		columns[i] = s.columns()
		for _, c := range columns[i] {
			uses[c.Name()]++
		}
	}
	for i := range columns {
		for k, c := range columns[i] {
			if uses[c.Name()] > 1 {
				columns[i][k] = c.As(r.prefix(i, "_") + c.Name())
			}
		}
	}
	return columns
}

func (r *jobRun) write(g *graph.Graph) error {
	p, byStep := g.Peer(), r.columns()
	all := slices.Concat(byStep...)
	p.Phase(bsp.Write)
	for _, s := range r.steps {
		if path := s.path(); path != nil {
			return g.WritePath(path, all...)
		}
	}
	switch {
	case r.own.Top > 0:
		return g.WritePath(graph.Top(g, all[0], r.own.Top), all...)
	case p.OutputFormat() != "":
		return g.Write(all[0], all[1:]...)
	}
	// A person is shown what is most telling of each step.
	const oneTable = 20 // has room for this many vertices
	var previews [][]graph.Column
	for i, columns := range byStep {
		if previews = append(previews, columns); r.steps[i].equals() && g.Vertices() > oneTable {
			previews = append(previews, []graph.Column{columns[1], columns[0]})
		}
	}
	for i, columns := range previews {
		if i > 0 && p.Rank() == 0 {
			fmt.Fprintln(p.Output())
		}
		if err := g.Write(columns[0], columns[1:]...); err != nil {
			return err
		}
	}
	return nil
}
