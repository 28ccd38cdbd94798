package groom

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	// installerVariable matches those that tell uv where its indexes, its settings and its cache are.
	installerVariable = regexp.MustCompile(`^(UV_.*|XDG_.*|NETRC|SSL_CLIENT_CERT|(?i:(HTTPS?|ALL|NO)_PROXY))$`)
	// trustVariable matches those that say whom to trust. They hold no secret, so they need not be shared.
	trustVariable = regexp.MustCompile(`^SSL_CERT_(FILE|DIR)$`)
)

// equipInstaller gives a script's worker what it needs to install the script's dependencies. The worker does that,
// and not the groom, because building a package runs its code. Call release once the worker has ended.
func (a *attempt) equipInstaller() (release func(), err error) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if trustVariable.MatchString(name) || installerVariable.MatchString(name) && a.g.shares(name) {
			a.welcome.Installer = append(a.welcome.Installer, variable)
		}
	}
	if a.g.embedded != nil {
		return func() {}, nil // Its work folder lasts for one job, and its user has a cache already.
	}
	uid, gid := os.Geteuid(), os.Getegid()
	if u := a.g.user; u != nil {
		uid, gid = int(u.UID), int(u.GID)
	}
	packages := a.g.work.packages
	dir, err := packages.Acquire(uid, gid)
	if err != nil {
		return nil, fmt.Errorf("the cache of Python packages: %w", err)
	}
	a.welcome.Installer = append(a.welcome.Installer, "UV_CACHE_DIR="+filepath.Join(dir, "uv"))
	if a.g.user != nil { // The interpreters that uv fetches would go to a home that lasts for one attempt.
		a.welcome.Installer = append(a.welcome.Installer, "XDG_DATA_HOME="+dir)
	}
	return func() {
		// Measuring it takes a while, and the master is waiting to hear how the worker ended.
		a.g.running.Go(func() {
			if err := packages.Release(dir); err != nil {
				a.log.Warn("cannot empty the cache of Python packages", "error", err)
			}
		})
	}, nil
}
