package graphio

import (
	"flag"
	"reflect"
	"slices"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func TestEveryFlagIsChecked(t *testing.T) {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	DeclareFlags(flags)
	flags.VisitAll(func(f *flag.Flag) {
		if f.Name != "missing" {
			_, err := optionsOf(f.Name, "sheer nonsense")
			wantError(t, err, "--"+f.Name, "nonsense")
		}
	})
}

// optionsOf takes names and values in turn.
func optionsOf(words ...string) (Options, error) {
	var settings []wire.Setting
	for pair := range slices.Chunk(words, 2) {
		settings = append(settings, wire.Setting{Name: pair[0], Value: pair[1]})
	}
	return OptionsOf(settings)
}

func TestFlagsGivenTwice(t *testing.T) {
	got, err := optionsOf("missing", "", "where", "a > 1 or b > 1", "missing", "NULL", "separator", "comma", "source", "1",
		"where", "c > 1", "separator", ",", "source", "2", "kinds", "user, film", "skip", "3", "count-repeats", "true")
	want := Options{
		Missing: []string{"", "NULL"}, Where: "(a > 1 or b > 1) and (c > 1)", Separator: ',',
		Kinds: [2]string{"user", "film"}, Skip: 3, CountRepeats: true,
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestFlagsRefused(t *testing.T) {
	for want, words := range map[string][]string{
		`--columns is given twice, as "a,b" and as "b,a"`: {"columns", "a,b", "columns", "b,a"},
		"--header is given twice":                         {"header", "true", "header", "false"},
		"--count-repeats makes the weights":               {"columns", "a,b,w", "count-repeats", "true"},
		`--kinds is "user,"`:                              {"kinds", "user,"},
		`--kinds is "a:b,c"`:                              {"kinds", "a:b,c"},
		`--kinds is "a,b,c"`:                              {"kinds", "a,b,c"},
		`--skip is "-1"`:                                  {"skip", "-1"},
		"--where":                                         {"where", "a > 1) or (b > 1", "where", "c > 1"},
	} {
		_, err := optionsOf(words...)
		wantError(t, err, want)
	}
}
