package protocol

import "fmt"

// CheckpointPrefix begins the name of each file of one checkpoint in its job's folder.
//
// A file there with such a prefix can be removed once the job has committed a
// later checkpoint (by epoch, then superstep) and no longer needs this one. The folder's other files hold
// output that any checkpoint may refer to, and go when the job ends.
func CheckpointPrefix(epoch uint64, superstep int64) string {
	return fmt.Sprintf(checkpointPrefix, epoch, superstep)
}

const checkpointPrefix = "state-e%d-s%d-"

// ParseCheckpointName returns the checkpoint that a file belongs to, if its name has a [CheckpointPrefix].
func ParseCheckpointName(name string) (epoch uint64, superstep int64, ok bool) {
	_, err := fmt.Sscanf(name, checkpointPrefix, &epoch, &superstep)
	return epoch, superstep, err == nil
}
