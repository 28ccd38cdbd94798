package protocol

import "testing"

func TestCheckpointNames(t *testing.T) {
	if epoch, superstep, ok := ParseCheckpointName(CheckpointPrefix(3, 120) + "t7"); epoch != 3 || superstep != 120 || !ok {
		t.Errorf("got epoch %d, superstep %d, %v", epoch, superstep, ok)
	}
	if _, _, ok := ParseCheckpointName("output-e3-s120-t7"); ok {
		t.Error("a segment of output was taken for a checkpoint's own file")
	}
}
