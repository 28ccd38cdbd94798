package streaming

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
)

// envelope is a child's bytes on their way to other children, under the name of their queue, aggregator or collective.
type envelope struct {
	Name string
	From int
	Body []byte
}

// session carries out a child's requests on its task's peer.
type session struct {
	p             *bsp.Peer
	child         *child
	messages      *bsp.Queue[envelope]
	contributions *bsp.Aggregator[[]envelope]
	input         input
	state         state
	// depth counts the open loops.
	depth int
	// reportsReads is true if the child says which queues it reads.
	reportsReads bool
	// done is set once the child's program has returned.
	done bool
}

func serve(p *bsp.Peer, c *child) error {
	s := &session{
		p: p, child: c, messages: bsp.NewQueue[envelope](p, "streaming"),
		contributions: bsp.NewAggregator(p, "streaming", nil, func(a, b []envelope) []envelope { return append(a, b...) }),
	}
	s.state.session = s
	s.task().NoteQueue("streaming", worker.QueueRead)
	defer s.input.close()
	if err := s.greet(); err != nil {
		return err
	}
	for !s.done {
		r, err := s.child.read()
		if err == nil {
			err = s.handle(r)
		}
		if err != nil {
			return err
		}
	}
	c.write("done", nil, nil)
	return c.finish()
}

func (s *session) task() *worker.Task { return (*worker.Task)(s.p) }

func (s *session) greet() error {
	r, err := s.child.read()
	switch {
	case err != nil:
		return err
	case r.Op != "hello":
		return violation("it began with %s, not with hello", record.Quote(r.Op))
	case r.Version != version:
		return fmt.Errorf("%s speaks version %d of the streaming protocol, and this Lockstep version %d", s.child.name, r.Version, version)
	}
	if s.reportsReads = r.Reads; r.Digests {
		s.task().DigestWith(s.digest)
	} else {
		s.task().DeclareRandom()
	}
	p, names, settings := s.p, []string{}, map[string]string{}
	for rank := range p.Size() {
		names = append(names, p.Name(rank))
	}
	spec := &s.task().Config().Assignment.Spec
	for _, setting := range spec.Settings {
		settings[setting.Name] = setting.Value
	}
	delete(settings, protocol.ScriptSetting)
	s.child.write("hello", fields{
		"rank": p.Rank(), "names": names, "cores": p.Cores(), "settings": settings,
		"output_format": p.OutputFormat(), "begins_file": p.BeginsFile(), "superstep_timeout": spec.SuperstepTimeout.Seconds(),
	}, nil)
	return nil
}

// handle carries out any request but those that only the loop expects.
func (s *session) handle(r request) error {
	p := s.p
	switch r.Op {
	case "send":
		if r.To < 0 || r.To >= p.Size() {
			return violation("no task has rank %d in a job of %d", r.To, p.Size())
		}
		s.messages.Send(r.To, envelope{r.Name, p.Rank(), r.body})
		p.Activity(0, max(r.Count-1, 0)) // The queue counts the envelope as one.
		if s.reportsReads {
			s.task().NoteQueue(r.Name, worker.QueueSent)
		}
	case "read":
		s.task().NoteQueue(r.Name, worker.QueueRead)
	case "reread":
		for _, envelope := range s.messages.All() {
			if envelope.Name == r.Name {
				s.pass("message", envelope)
			}
		}
		s.child.write("reread", nil, nil)
	case "contribute":
		s.contributions.Add([]envelope{{r.Name, p.Rank(), r.body}})
	case "gather":
		return s.gather(r)
	case "sync":
		if err := p.Sync(); err != nil {
			return err
		}
		s.deliver("sync", fields{}, nil)
	case "loop":
		return s.loop()
	case "lines":
		text := s.input.next(p, r.Restart)
		s.child.write("lines", fields{"first": s.input.firsts()}, text)
	case "blame":
		if r.Line < 0 || r.Line >= len(s.input.batch) {
			return violation("it blamed line %d of a batch of %d", r.Line, len(s.input.batch))
		}
		s.child.write("blame", nil, []byte(s.input.batch[r.Line].Errorf("%s", r.body).Error()))
	case "side_file":
		path, _ := p.SideFile(r.Name) // The path is empty if there is no such file.
		s.child.write("side_file", nil, []byte(path))
	case "write":
		_, err := p.Output().Write(r.body)
		return err
	case "count":
		p.Count(r.Name, r.Count)
	case "summarize":
		p.Summarize(r.Name, string(r.body))
	case "phase":
		if !slices.Contains([]bsp.Phase{bsp.Load, bsp.Compute, bsp.Write}, bsp.Phase(r.Name)) {
			return violation("%s is not a phase", record.Quote(r.Name))
		}
		p.Phase(bsp.Phase(r.Name))
		s.child.write("phase", nil, nil) // so that no client leaves the request in a buffer
	case "fail":
		return s.failure(r)
	case "done":
		s.done = true
	default:
		return violation("%s is unknown or out of place", record.Quote(r.Op))
	}
	return p.Err()
}

func (s *session) gather(r request) error {
	envelopes := bsp.AllGather(s.p, envelope{r.Name, s.p.Rank(), r.body})
	for _, other := range envelopes {
		if other.Name != envelopes[0].Name {
			return fmt.Errorf("in superstep %d, task 0 called %s but task %d called %s", s.p.Superstep(), envelopes[0].Name, other.From, other.Name)
		}
	}
	for _, envelope := range envelopes {
		s.child.write("gather", nil, envelope.Body)
	}
	return nil
}

// deliver passes on what the last barrier brought, and then the frame that lets the child go on.
func (s *session) deliver(op string, f fields, body []byte) {
	for _, envelope := range s.messages.All() {
		s.pass("message", envelope)
	}
	for _, envelope := range s.contributions.Value() {
		s.pass("contribution", envelope)
	}
	f["superstep"] = s.p.Superstep()
	s.child.write(op, f, body)
}

func (s *session) pass(op string, e envelope) {
	s.child.write(op, fields{"name": e.Name, "from": e.From}, e.Body)
}

// failure is the error that a request to fail describes. With a stack it is like a panic, and without like
// an error that a program returns.
func (s *session) failure(r request) error {
	switch {
	case s.p.Err() != nil:
		return s.p.Err()
	case r.Stack != "":
		// The precisions, in characters, keep it within what a failure may hold.
		message := fmt.Sprintf("task %d failed in superstep %d: %.1000s", s.p.Rank(), s.p.Superstep(), r.body)
		return &protocol.Failure{Kind: protocol.Crash, Message: message, Stack: fmt.Sprintf("%.8000s", r.Stack)}
	}
	return errors.New(string(r.body))
}
