// Package python embeds the Python client, so that a groom needs nothing installed but python3.
//
// It is not for users, and may change in any release.
package python

import "embed"

// Client holds the folder of the Python package lockstep.
//
//go:embed lockstep/*.py lockstep/*/*.py
var Client embed.FS
