package value

import (
	"sync"
	"time"
)

// moment is what is saved of a time.Time. Its own binary form has only the zone's offset, so a time
// would print another zone and miss the next change of the clocks.
type moment struct {
	Clock struct {
		Seconds             int64
		Nanoseconds, Offset int32
	}
	// Location names the zone's rules. It is empty for a fixed zone.
	Location, Abbreviation string
}

func momentOf(t time.Time) *moment {
	abbreviation, offset := t.Zone()
	m := &moment{Abbreviation: abbreviation}
	m.Clock.Seconds, m.Clock.Nanoseconds, m.Clock.Offset = t.Unix(), int32(t.Nanosecond()), int32(offset)
	if start, end := t.ZoneBounds(); !start.IsZero() || !end.IsZero() || t.Location() == time.UTC || t.Location() == time.Local {
		m.Location = t.Location().String()
	}
	return m
}

// time falls back on a fixed zone where this machine lacks the rules, or has others under their name.
func (m *moment) time() time.Time {
	t := time.Unix(m.Clock.Seconds, int64(m.Clock.Nanoseconds))
	if m.Location != "" {
		t = t.In(location(m.Location))
		if abbreviation, offset := t.Zone(); abbreviation == m.Abbreviation && offset == int(m.Clock.Offset) {
			return t
		}
	}
	return t.In(time.FixedZone(m.Abbreviation, int(m.Clock.Offset)))
}

var locations sync.Map // name to *time.Location, since loading one reads a file

func location(name string) *time.Location {
	known, ok := locations.Load(name)
	if !ok {
		loaded, err := time.LoadLocation(name)
		if err != nil {
			loaded = time.UTC
		}
		known, _ = locations.LoadOrStore(name, loaded)
	}
	return known.(*time.Location)
}
