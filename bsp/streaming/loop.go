package streaming

import (
	"bytes"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
	"github.com/lockstep-bsp/lockstep/bsp/internal/value"
)

// loop runs one of the child's loops inside one of the peer's. A child that breaks out of its loop need not say so:
// the rest of its program is then served as part of the last turn.
func (s *session) loop() error {
	s.depth++
	defer func() { s.depth-- }()
	// The child saves the state of all its open loops as one, and the peer's inner loops include the outer's.
	var declared []any
	if s.depth == 1 {
		declared = []any{&s.state}
	}
	for step := range s.p.Supersteps(declared...) {
		s.deliver("turn", fields{"step": step, "resumed": s.state.resumed}, s.state.saved)
		s.state.resumed, s.state.saved = false, nil
		if again, err := s.turn(); err != nil || !again {
			return err
		}
	}
	if err := s.p.Err(); err != nil {
		return err
	}
	s.deliver("halt", fields{}, nil)
	return nil
}

func (s *session) turn() (again bool, err error) {
	for !s.done {
		r, err := s.child.read()
		switch {
		case err != nil || r.Op == "break":
			return false, err
		case r.Op == "next":
			if r.Halt {
				s.p.VoteToHalt()
			}
			return true, nil
		}
		if err := s.handle(r); err != nil {
			return false, err
		}
	}
	return false, nil
}

// digest asks the child to sum up its state and its messages, whose bytes may differ where their values do not.
func (s *session) digest() uint64 {
	s.deliver("digest", fields{}, nil)
	sum, _ := s.answer("digest") // On an error, answer has already failed the task.
	return value.Checksum(sum)
}

// answer reads what the child has to say of its state, which it is asked while it waits for its next turn.
func (s *session) answer(question string) ([]byte, error) {
	r, err := s.child.read()
	switch {
	case err != nil:
	case r.Op == "fail":
		err = s.failure(r)
	case r.Op != "state":
		err = violation("it answered %s with %s", question, record.Quote(r.Op))
	}
	s.p.Fail(err) // The peer ignores errors when it only measures the state.
	return r.body, err
}

// state stands for the child's state in the peer's checkpoints. The child is asked for it only when one is taken.
type state struct {
	session *session
	resumed bool
	saved   []byte
}

func (st *state) MarshalBinary() ([]byte, error) {
	st.session.child.write("save", nil, nil)
	return st.session.answer("save")
}

func (st *state) UnmarshalBinary(data []byte) error {
	st.resumed, st.saved = true, bytes.Clone(data)
	return nil
}
