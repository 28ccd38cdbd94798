package master

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func TestParametersHoldNoSecret(t *testing.T) {
	for args, want := range map[string]string{
		"--k|5|two words|":                                 `--k 5 "two words" ""`,
		"--db|postgres://ann:p/w@d@db.test/shop":           "--db postgres://•••@db.test/shop",
		"https://files.test/a.csv?X-Amz-Signature=f00&x=1": "https://files.test/a.csv?•••",
		"--Password|-hunter2|--k|5":                        "--Password ••• --k 5",
		"--api-key=a b|TOKEN=a\nb":                         "--api-key=••• TOKEN=•••",
		"-H|Authorization: Bearer f00":                     "-H Authorization:•••",
		`{"secret": "f00"}`:                                `"{\"secret\":•••"`,
	} {
		got := parameters(&wire.JobSpec{Args: strings.Split(args, "|")})
		if len(got) != 1 || got[0].Value != want {
			t.Errorf("%q: got %q, want %s", args, got, want)
		}
	}
	got := fmt.Sprint(parameters(&wire.JobSpec{
		Settings: []wire.Setting{{Name: "token", Value: "f00"}, {Name: "source", Value: "7"}}, Env: []string{"REGION"}, Memory: 1 << 30,
		Files: []wire.Artifact{{Name: "stop.txt"}, {Name: "set", Digest: "f00", Kind: wire.Variables}},
	}))
	want := "[{token •••} {source 7} {side file stop.txt} {variables REGION, some that the job sets, which are not shown} {memory 1.0 GiB for each task}]"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
