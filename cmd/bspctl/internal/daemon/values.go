package daemon

import (
	"fmt"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/machine"
)

// These types are structs because the TOML decoder would put a bare number straight into an integer,
// and one who writes memory = 16 or lease = 3 means neither bytes nor nanoseconds.

// Size is a number of bytes, written with its unit. It serves as a flag and as a TOML value.
type Size struct{ bytes int64 }

// Set implements [pflag.Value].
func (s *Size) Set(text string) (err error) {
	s.bytes, err = machine.ParseSize(text)
	return err
}

// String is exact, so that Set reads it back.
func (s *Size) String() string {
	if s.bytes == 0 {
		return ""
	}
	return fmt.Sprintf("%dB", s.bytes)
}

// Type implements [pflag.Value].
func (*Size) Type() string { return "size" }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Size) UnmarshalText(text []byte) error { return s.Set(string(text)) }

// Duration is a time written with its unit, such as "300ms" or "2m". It too serves as both.
type Duration struct{ d time.Duration }

// NewDuration returns d as a setting.
func NewDuration(d time.Duration) Duration { return Duration{d} }

// Set implements [pflag.Value].
func (d *Duration) Set(text string) (err error) {
	d.d, err = time.ParseDuration(text)
	return err
}

func (d *Duration) String() string { return d.d.String() }

// Type implements [pflag.Value].
func (*Duration) Type() string { return "duration" }

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error { return d.Set(string(text)) }
