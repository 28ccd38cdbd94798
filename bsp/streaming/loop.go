package streaming

import (
	"bytes"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

// loop runs the child's resumable loop inside the peer's. A child that breaks out of its loop just never
// asks for the next turn, so the rest of its program is served as part of the last one.
func (s *session) loop() error {
	if s.looped {
		return violation("a program may have one loop; keep the phase in its state")
	}
	s.looped = true
	state := &state{session: s}
	for step := range s.p.Supersteps(state) {
		s.deliver("turn", fields{"step": step, "resumed": state.resumed}, state.saved)
		state.resumed, state.saved = false, nil
		if err := s.turn(); err != nil || s.done {
			return err
		}
	}
	if err := s.p.Err(); err != nil {
		return err
	}
	s.deliver("halt", fields{}, nil)
	return nil
}

func (s *session) turn() error {
	for !s.done {
		r, err := s.child.read()
		if err != nil {
			return err
		}
		if r.Op == "next" {
			if r.Halt {
				s.p.VoteToHalt()
			}
			return nil
		}
		if err := s.handle(r); err != nil {
			return err
		}
	}
	return nil
}

// state stands for the child's state in the peer's checkpoints. The child is asked for it only when one
// is taken, which is while it waits for its next turn.
type state struct {
	session *session
	resumed bool
	saved   []byte
}

func (st *state) MarshalBinary() ([]byte, error) {
	s := st.session
	s.child.write("save", nil, nil)
	r, err := s.child.read()
	switch {
	case err != nil:
	case r.Op == "fail":
		err = s.failure(r)
	case r.Op != "state":
		err = violation("it answered save with %s", record.Quote(r.Op))
	}
	s.p.Fail(err) // The peer ignores errors when it only measures the state.
	return r.body, err
}

func (st *state) UnmarshalBinary(data []byte) error {
	st.resumed, st.saved = true, bytes.Clone(data)
	return nil
}
