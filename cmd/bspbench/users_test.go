package main

import "testing"

func TestAUsersProgramMustGiveTheBuiltInsAnswer(t *testing.T) {
	for got, want := range map[string]string{
		"a\t0.25\nb\tinf\n":            "",
		"a\t0.2500000000001\nb\tinf\n": "",
		"a\t0.26\nb\tinf\n":            "the row [a 0.26]",
		"a\t0.25\nc\tinf\n":            "the row [c inf]",
		"a\t0.25\n":                    "1 rows",
	} {
		wantError(t, sameValues(got, "a\t0.25\nb\tinf\n"), want)
	}
}
