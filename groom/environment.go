package groom

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/groom/internal/cache"
)

// harmlessVariables are the part of the groom's environment that every worker inherits.
var harmlessVariables = []string{"PATH", "LANG", "LC_ALL", "TZ"}

func (a *attempt) environment(dir string) ([]string, error) {
	env := []string{"HOME=" + dir, "TMPDIR=" + dir, "GOMAXPROCS=" + strconv.Itoa(a.g.config.Cores)}
	if limit := a.welcome.Memory; limit > 0 {
		// The collector then works harder near the limit, rather than let garbage pass it. A worker lowers it to its budget.
		env = append(env, fmt.Sprint("GOMEMLIMIT=", limit/10*9))
	}
	inherited := slices.Clone(harmlessVariables)
	if a.g.user == nil {
		inherited = append(inherited, "HOME") // Interpreters keep the user's packages there.
	}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range a.Spec.Env {
		if !a.g.shares(name) {
			return nil, fatalf("groom %s does not share the variable %s: its operator can add it to share_env", a.g.info.Name, name)
		}
		value, ok := os.LookupEnv(name)
		if !ok {
			return nil, fatalf("the job asks for the variable %s, which is not set on groom %s", name, a.g.info.Name)
		}
		env = append(env, name+"="+value)
	}
	return append(env, a.variables...), nil
}

// shares reports whether a job may have a variable of the groom's environment.
func (g *GroomServer) shares(name string) bool {
	return g.embedded != nil || slices.Contains(g.config.ShareEnv, name)
}

// shortestSecret spares values such as "1" and "debug", which any message may hold by chance.
const shortestSecret = 6

// variables are those that a job sets, as NAME=value.
type variables []string

// fetchVariables passes by the cache, so that no secret is left on this groom's disk.
func (a *attempt) fetchVariables(artifact wire.Artifact) error {
	if artifact.Size > 4*protocol.MaxVariablesSize {
		return fatalf("the job's variables are over the limit of %d KiB", protocol.MaxVariablesSize>>10)
	}
	var data bytes.Buffer
	if err := cache.Checked(artifact.Digest, func(w io.Writer) error { return a.download(artifact, w) })(&data); err != nil {
		return a.explainFetch(artifact, err)
	}
	var v protocol.Variables
	if err := pack.Unmarshal(data.Bytes(), &v); err != nil {
		return fatalf("the job's variables are malformed")
	}
	if err := protocol.CheckVariables(v.Set); err != nil {
		return fatalf("%v", err)
	}
	a.variables = append(a.variables, v.Set...)
	return nil
}

// conceal puts names in the place of the values that a failure quotes, since every user may see how a job ended.
func (v variables) conceal(f *protocol.Failure) *protocol.Failure {
	if f == nil {
		return nil
	}
	var secrets [][]string
	for _, variable := range v {
		if name, value, _ := strings.Cut(variable, "="); len(value) >= shortestSecret {
			secrets = append(secrets, []string{value, "$" + name})
		}
	}
	// One value may be the start of another.
	slices.SortStableFunc(secrets, func(a, b []string) int { return cmp.Compare(len(b[0]), len(a[0])) })
	names, concealed := strings.NewReplacer(slices.Concat(secrets...)...), *f
	concealed.Message, concealed.Stack = names.Replace(f.Message), names.Replace(f.Stack)
	return &concealed
}
