package main

import (
	"crypto/md5"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
)

//go:embed debian
var debianFiles embed.FS

func debianFile(name string) []byte {
	content, err := debianFiles.ReadFile("debian/" + name)
	if err != nil {
		panic(err) // It is not in the folder.
	}
	return content
}

// debianVersion spells a pre-release with a tilde, which dpkg orders before the release itself.
func (r *release) debianVersion() string { return strings.Replace(r.version, "-", "~", 1) }

// debian returns a Debian package: an ar archive of a version, the control files and the data, as in deb(5).
func (r *release) debian(arch string, binary []byte) ([]byte, error) {
	data := tree{
		"usr/share/zsh/vendor-completions/_bspctl": plain(r.completions["zsh"]),
		"usr/share/doc/lockstep/copyright":         r.source["LICENSE"],
	}
	data.add("usr", r.installed(binary))
	var conffiles []byte
	for _, daemon := range []string{"master", "groom"} {
		unit, settings := "lockstep-"+daemon+".service", "etc/lockstep/"+daemon+".toml"
		data["usr/lib/systemd/system/"+unit] = plain(debianFile(unit))
		data[settings] = plain(debianFile(daemon + ".toml"))
		conffiles = fmt.Appendf(conffiles, "/%s\n", settings)
	}

	var sums []byte
	size := 0
	for _, name := range slices.Sorted(maps.Keys(data)) {
		size += len(data[name].content)/1024 + 1
		if !strings.HasPrefix(name, "etc/") { // dpkg keeps the sums of conffiles itself.
			sums = fmt.Appendf(sums, "%x  %s\n", md5.Sum(data[name].content), name)
		}
	}
	control := tree{
		"control":   plain(fmt.Appendf(nil, string(debianFile("control")), r.debianVersion(), arch, size)),
		"conffiles": plain(conffiles),
		"md5sums":   plain(sums),
	}
	for _, script := range []string{"postinst", "prerm", "postrm"} {
		control[script] = executable(debianFile(script))
	}

	deb := r.appendMember([]byte("!<arch>\n"), "debian-binary", []byte("2.0\n"))
	for _, member := range []struct {
		name  string
		files tree
	}{{"control.tar.gz", control}, {"data.tar.gz", data}} {
		packed, err := member.files.pack("./", r.time)
		if err != nil {
			return nil, err
		}
		deb = r.appendMember(deb, member.name, packed)
	}
	return deb, nil
}

// appendMember adds a file to an ar archive: its name, time, owner, group, mode and size, then its bytes,
// padded to an even length.
func (r *release) appendMember(archive []byte, name string, content []byte) []byte {
	archive = fmt.Appendf(archive, "%-16s%-12d%-6d%-6d%-8o%-10d`\n", name, r.time.Unix(), 0, 0, 0o100644, len(content))
	if archive = append(archive, content...); len(content)%2 == 1 {
		archive = append(archive, '\n')
	}
	return archive
}
