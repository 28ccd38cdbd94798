package client

import (
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func TestAJobCarriesItsSubmittersUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	if spec, err := complete(wire.JobSpec{Output: "out"}); err != nil || spec.Umask == nil || *spec.Umask != 0o027 {
		t.Errorf("got %+v and %v", spec, err)
	}
}
