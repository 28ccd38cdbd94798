package machine

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// containerMemory returns the lowest limit on this process's control group or on one above it, or 0.
func containerMemory(root fs.FS) (least int64) {
	read := func(name string) string {
		text, _ := fs.ReadFile(root, strings.TrimPrefix(name, "/")) // What is missing sets no limit.
		return strings.TrimSpace(string(text))
	}
	mounts := read("/proc/self/mountinfo")
	for line := range strings.SplitSeq(read("/proc/self/cgroup"), "\n") {
		_, line, _ = strings.Cut(line, ":")
		controllers, group, _ := strings.Cut(line, ":")
		for _, folder := range groupFolders(mounts, controllers, group) {
			// Version 2 writes "max" for no limit, and version 1 a number that no machine has.
			for _, name := range []string{"memory.max", "memory.high", "memory.limit_in_bytes"} {
				limit, _ := strconv.ParseInt(read(path.Join(folder, name)), 10, 64)
				least = Least(least, limit)
			}
			// Version 1 also tells of the groups above those that a container can see.
			if _, rest, found := strings.Cut(read(path.Join(folder, "memory.stat")), "hierarchical_memory_limit "); found {
				number, _, _ := strings.Cut(rest, "\n")
				limit, _ := strconv.ParseInt(number, 10, 64)
				least = Least(least, limit)
			}
		}
	}
	return least
}

// groupFolders returns the folder of a group and those above it, in each mount of its hierarchy, if that can limit
// memory. A group without controllers is of version 2.
func groupFolders(mounts, controllers, group string) (folders []string) {
	hasMemory := func(list string) bool { return slices.Contains(strings.Split(list, ","), "memory") }
	unescape := strings.NewReplacer(`\040`, " ", `\134`, `\`).Replace
	for line := range strings.Lines(mounts) {
		front, back, _ := strings.Cut(line, " - ")
		mount, system := strings.Fields(front), strings.Fields(back)
		if len(mount) < 5 || len(system) < 3 {
			continue
		}
		v1, v2 := system[0] == "cgroup" && hasMemory(system[2]) && hasMemory(controllers), system[0] == "cgroup2" && controllers == ""
		// A container may have mounted only its own part of the hierarchy.
		below, shown := strings.CutPrefix(group+"/", strings.TrimSuffix(unescape(mount[3]), "/")+"/")
		if !v1 && !v2 || !shown || strings.HasPrefix(below, "../") {
			continue
		}
		for below = path.Clean("/" + below); ; below = path.Dir(below) {
			folders = append(folders, path.Join(unescape(mount[4]), below))
			if below == "/" {
				break
			}
		}
	}
	return folders
}
