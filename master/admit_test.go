package master_test

import (
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func TestAMisspeltProgramOrSettingIsRefusedAtSubmit(t *testing.T) {
	c := start(t, 1)
	bfs, source := wire.Program{Builtin: "bfs"}, wire.Setting{Name: "source", Value: "1"}
	for want, spec := range map[string]wire.JobSpec{
		`no built-in program "pagernk"`:  {Program: wire.Program{Builtin: "pagernk"}},
		`bfs has no setting "undirectd"`: {Program: bfs, Settings: []wire.Setting{source, {Name: "undirectd", Value: "true"}}},
		"bfs needs --source":             {Program: bfs},
		"a .gexf file cannot hold":       {Program: wire.Program{Builtin: "msf"}, Output: "/tree.gexf", OutputFormat: "gexf"},
		"no arguments such as":           {Program: bfs, Settings: []wire.Setting{source}, Args: []string{"--undirected"}},
	} {
		refused(t, errorOf(trySubmit(c.ctx, c.user, spec)), rpc.Invalid, want)
	}
	c.submit(wire.JobSpec{Program: bfs, Settings: []wire.Setting{source, {Name: "undirected", Value: "true"}}})
}
