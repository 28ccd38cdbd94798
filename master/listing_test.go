package master_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func TestSearchAndPagesOfEndedJobs(t *testing.T) {
	c := start(t, 1)
	var ids []wire.JobID
	for _, name := range []string{"Rank-A", "rank-b", "path-c", "rank-d", "rank-e", "rank-f"} {
		ids = append(ids, c.submit(wire.JobSpec{Name: name}))
	}
	kill := func(i int) { must(protocol.Kill.Call(c.ctx, c.user, ids[i]))(t) }
	find := func(r protocol.FindRequest, want string) protocol.Page {
		t.Helper()
		reply := must(protocol.FindJobs.Call(c.ctx, c.user, r))(t)
		var got strings.Builder
		for _, s := range reply.Jobs {
			got.WriteString(s.Name[len("rank-"):])
		}
		equal(t, fmt.Sprintf("%+v", r), fmt.Sprint(&got, " ", reply.Page.Skipped, reply.Page.Total), want)
		return reply.Page
	}
	for _, i := range []int{4, 3, 2, 1, 0} {
		kill(i)
	}
	find(protocol.FindRequest{Words: "RANK", Ended: 9}, "fedbA 0 4")
	find(protocol.FindRequest{Words: "killed rank-a", Ended: 9}, "A 0 1")
	find(protocol.FindRequest{Words: string(ids[2]), Ended: 9}, "c 0 1")
	find(protocol.FindRequest{Words: "nothing", Ended: 9}, " 0 0")

	first := find(protocol.FindRequest{Ended: 2}, "fbA 0 5")
	kill(5) // This moves no job to another of the later pages.
	second := find(protocol.FindRequest{Ended: 2, From: first.Older}, "dc 3 6")
	last := find(protocol.FindRequest{Ended: 2, From: second.Older}, "e 5 6")
	equal(t, "the page after the last", last.Older, "")
	find(protocol.FindRequest{Ended: 2, From: last.Newer}, "dc 3 6")
	equal(t, "the cursor of the first page", find(protocol.FindRequest{Ended: 2, From: second.Newer}, "bA 1 6").Newer, "")
	find(protocol.FindRequest{Ended: 2, From: "0"}, " 6 6")
}
