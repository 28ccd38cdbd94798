package memory

import "errors"

type shortage struct{ error }

func (s shortage) Unwrap() error { return s.error }

// Shortage marks an error that a worker with fewer tasks, or more memory, may not meet.
func Shortage(err error) error { return shortage{err} }

// IsShortage reports whether err is such an error, or says that the scratch folder could not make up for memory.
func IsShortage(err error) bool {
	return errors.As(err, new(shortage)) || errors.As(err, new(*ScratchError))
}
