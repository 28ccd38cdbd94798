package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

const module = "github.com/lockstep-bsp/lockstep/"

// TestImportsRunOneWay holds the rule sync <- bsp <- groom, master <- cmd, and storage <- wire <- protocol.
// It also keeps users' programs small.
func TestImportsRunOneWay(t *testing.T) {
	const raft = "github.com/hashicorp/raft"
	servers := []string{module + "groom", module + "master", module + "cmd", raft, "go.etcd.io/bbolt"}
	heavy := []string{"github.com/aws", "github.com/colinmarc/hdfs", "github.com/parquet-go", "github.com/prometheus"}
	for packages, forbidden := range map[string][]string{
		"./sync/...":        append([]string{module + "bsp"}, servers...),
		"./bsp/...":         servers,
		"./bsp/storage/...": {module + "bsp/wire"},
		"./bsp/wire/...":    {module + "bsp/private/protocol", module + "bsp/private/rpc", module + "sync"},
		"./groom/...":       {module + "master", module + "cmd", raft},
		"./master/...":      {module + "groom", module + "cmd"},
		"./bsp ./bsp/bsptest ./bsp/client ./bsp/graph ./bsp/graph/algo": heavy,
	} {
		for _, dependency := range goList(t, append([]string{"-deps"}, strings.Fields(packages)...)...) {
			if slices.ContainsFunc(forbidden, func(top string) bool { return strings.HasPrefix(dependency+"/", top+"/") }) {
				t.Errorf("%s depends on %s", packages, dependency)
			}
		}
	}
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Dir = bspctltest.Root(t)
	out, err := cmd.Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list %v gave nothing: %v", args, err)
	}
	return strings.Fields(string(out))
}
