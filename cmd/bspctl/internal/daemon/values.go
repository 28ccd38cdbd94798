package daemon

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Size is a number of bytes, written with a unit. It serves as a flag and as a TOML value.
type Size int64

// Set implements [pflag.Value].
func (m *Size) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	// The library would read 1,5GB as 15GB, and one who types 512 does not mean bytes.
	if err != nil || strings.Contains(text, ",") || n < 1e6 || n > math.MaxInt64 {
		return errors.New("want a size with its unit, such as 512MiB or 1.5GiB")
	}
	*m = Size(n)
	return nil
}

func (m *Size) String() string {
	if *m == 0 {
		return ""
	}
	return fmt.Sprintf("%dB", *m) // exact, so that Set reads it back
}

// Type implements [pflag.Value].
func (*Size) Type() string { return "size" }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (m *Size) UnmarshalText(text []byte) error { return m.Set(string(text)) }

// Duration is a time written with its unit, such as "300ms" or "2m".
type Duration time.Duration

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}
