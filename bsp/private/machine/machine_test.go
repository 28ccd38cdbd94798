package machine

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestAContainersLimitIsTheLowestOnTheWayToItsRoot(t *testing.T) {
	const (
		v2   = "30 24 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw\n"
		v1   = "36 32 0:33 / /cpu rw - cgroup cgroup rw,cpu\n37 32 0:34 / /mem rw - cgroup cgroup rw,memory\n"
		part = `37 32 0:34 /docker/a\040b /mem ro - cgroup cgroup rw,memory`
	)
	for name, c := range map[string]struct {
		groups, mounts, files string
		want                  int64
	}{
		"no control groups":  {},
		"no limit":           {"0::/a", v2, "cg/a/memory.max=max", 0},
		"its own":            {"0::/a/b", v2, "cg/a/b/memory.max=100;cg/a/memory.max=200;cg/c/memory.max=1", 100},
		"an ancestor's":      {"0::/a/b", v2, "cg/a/b/memory.max=max;cg/a/memory.max=200", 200},
		"a throttle":         {"0::/a", v2, "cg/a/memory.max=200;cg/a/memory.high=150", 150},
		"a namespace":        {"0::/", v2, "cg/memory.max=300", 300},
		"outside the mount":  {"0::/../b", v2, "cg/memory.max=300", 0},
		"version 1 beside 2": {"5:cpu:/c\n4:memory:/a/b\n0::/", v2 + v1, "mem/a/memory.limit_in_bytes=400;mem/c/memory.limit_in_bytes=1", 400},
		"a part mounted":     {"4:memory:/docker/a b", part, "mem/memory.limit_in_bytes=500", 500},
		"another part":       {"4:memory:/docker/a bc", part, "mem/memory.limit_in_bytes=500", 0},
		"a hidden ancestor": {
			"4:memory:/docker/a b", part,
			"mem/memory.limit_in_bytes=9223372036854771712;mem/memory.stat=rss 1\nhierarchical_memory_limit 600\ntotal_rss 1", 600,
		},
	} {
		root := fstest.MapFS{}
		for file := range strings.SplitSeq("proc/self/cgroup="+c.groups+";proc/self/mountinfo="+c.mounts+";"+c.files, ";") {
			path, text, _ := strings.Cut(file, "=")
			root[path] = &fstest.MapFile{Data: []byte(text + "\n")}
		}
		if got := containerMemory(root); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
