package splitter

import (
	"context"
	"slices"

	"github.com/lockstep-bsp/lockstep/bsp/private/symlink"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Covers reports whether [Expand] would list a file at url for an input, if there were one.
func Covers(ctx context.Context, fs storage.FS, input, url string) bool {
	// A link may lead into the input's folder, or lie in it and lead out.
	return slices.ContainsFunc([]string{url, symlink.Resolve(url)}, func(url string) bool {
		for ; !names(ctx, fs, input, url); url = storage.Dir(url) {
			if hidden(storage.Base(url)) || storage.Dir(url) == url {
				return false
			}
		}
		return true
	})
}

// names reports whether [glob] would give url for an input.
func names(ctx context.Context, fs storage.FS, input, url string) bool {
	if symlink.Resolve(input) == symlink.Resolve(url) {
		return true
	}
	if matched, _ := match(storage.Base(input), storage.Base(url)); !matched || !hasWildcard(storage.Path(input)) {
		return false
	}
	_, missing := fs.Stat(ctx, input)
	return missing != nil && names(ctx, fs, storage.Dir(input), storage.Dir(url))
}
