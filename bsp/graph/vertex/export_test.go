package vertex

// State returns what the job hands to checkpoints.
func (j *Job[V, M]) State() []any { return j.state() }
