package value

import (
	"bytes"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestATimeKeepsItsZone(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	type times struct {
		Bare  time.Time
		InMap map[string]time.Time
	}
	for _, zone := range []*time.Location{time.UTC, time.Local, paris, time.FixedZone("CET", 3600), time.FixedZone("", -12600), time.FixedZone("", 0)} {
		winter := time.Date(2024, 1, 2, 3, 4, 5, 6, zone)
		var b bytes.Buffer
		var got times
		if err := Encode(&b, &times{winter, map[string]time.Time{"at": winter}}); err != nil {
			t.Fatal(err)
		}
		if _, err := Decode(b.Bytes(), &got); err != nil {
			t.Fatal(err)
		}
		for _, at := range []time.Time{got.Bare, got.InMap["at"]} {
			for _, months := range []int{0, 6} {
				if got, want := at.AddDate(0, months, 0).String(), winter.AddDate(0, months, 0).String(); got != want {
					t.Errorf("got %s, want %s", got, want)
				}
			}
		}
	}
}
