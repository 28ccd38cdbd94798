package rpc

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// Code classifies an [Error], so that callers need not read its text.
type Code string

// The codes. A [Leader] retries NotLeader and Unavailable, and no others.
const (
	// Failed is any error without a code of its own.
	Failed Code = "failed"
	// NotLeader asks the caller to try another master.
	NotLeader Code = "not-leader"
	// Unavailable means that the call may or may not have taken effect, and can be repeated.
	Unavailable Code = "unavailable"
	// Invalid is a request that can never succeed.
	Invalid Code = "invalid"
	// Denied is a caller without the right.
	Denied Code = "denied"
	// Revoked is a caller whose certificate has been revoked, which is for good.
	Revoked Code = "revoked"
	// NotFound also matches [fs.ErrNotExist].
	NotFound Code = "not-found"
	// Exists also matches [fs.ErrExist].
	Exists Code = "exists"
	// Changed also matches [storage.ErrChanged].
	Changed Code = "changed"
	// Away is storage that may be out of reach or full for a while.
	Away Code = "away"
	// Fenced also matches [group.ErrFenced].
	Fenced Code = "fenced"
)

// sentinels are the errors that errors.Is still finds after a trip over the wire.
var sentinels = []struct {
	code Code
	err  error
}{{Fenced, group.ErrFenced}, {Changed, storage.ErrChanged}, {NotFound, fs.ErrNotExist}, {Exists, fs.ErrExist}}

// Error is an error that a handler returned.
type Error struct {
	Code    Code
	Message string
	// Leader is the leader's address, if a master that is not the leader knows it.
	Leader string `codec:",omitempty"`
}

// Errorf returns an [*Error] with a code.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// RefuseRevoked returns the answer to a caller whose certificate has been revoked.
func RefuseRevoked(caller creds.Identity) error {
	return Errorf(Revoked, "the certificate of %v (serial %s) has been revoked", caller, caller.Serial)
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the standard error that the code stands for, if any.
func (e *Error) Unwrap() error {
	for _, s := range sentinels {
		if s.code == e.Code {
			return s.err
		}
	}
	return nil
}

// CodeOf returns the code of the [*Error] in err, or "" if no handler made it.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}

func toError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{Code: e.Code, Message: err.Error(), Leader: e.Leader}
	}
	for _, s := range sentinels {
		if errors.Is(err, s.err) {
			return &Error{Code: s.code, Message: err.Error()}
		}
	}
	return &Error{Code: Failed, Message: err.Error()}
}
