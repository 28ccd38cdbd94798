package wire

import "strings"

// NoLeaderError says why no master took a call.
type NoLeaderError struct {
	// Answered is true if some master is up, so that what is missing is a quorum.
	Answered bool
	// Reasons has a line for each master asked.
	Reasons []string
	// Cause is why the search was given up.
	Cause error
}

func (e *NoLeaderError) Error() string {
	problem := "cannot reach the cluster"
	if e.Answered {
		problem = "the cluster has no leader, which takes a majority of its masters"
	}
	return problem + " (" + strings.Join(e.Reasons, "; ") + ")"
}

// Unwrap returns the Cause.
func (e *NoLeaderError) Unwrap() error { return e.Cause }
