package algo

import (
	"errors"

	"github.com/lockstep-bsp/lockstep/bsp"
)

// A refusal says that the graph has no result for these options. All tasks come to it together. The summary of the
// failed job has its code, so that a caller in another language need not read the message.
type refusal struct{ code, message string }

func (r refusal) Error() string { return r.message }

// sayRefusal gives the summary the code of an error, if it is a refusal. It is then collective.
func sayRefusal(p *bsp.Peer, err error) {
	if r, ok := errors.AsType[refusal](err); ok {
		p.Summarize("error code", r.code)
		anyTask(p, true) // No task may end the job before the first has said it.
	}
}
