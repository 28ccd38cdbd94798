package master

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// This file has what a job's status and detail tell only to those who may read its result.

// withhold takes out of a status what the job has found, and what it was asked.
func withhold(s *wire.JobStatus) {
	s.Withheld, s.Counters, s.Summary, s.Numbers, s.Stack = true, nil, nil, nil, ""
	s.Stages = slices.Clone(s.Stages)
	for i := range s.Stages {
		s.Stages[i].Options = nil
	}
}

// disclose adds a job's parameters and its preview. If the status has been withheld, it leaves only the times in the
// timelines instead: the vertices that are active in each superstep of a search are the spread of its distances.
func disclose(d *wire.JobDetail, job *state.Job) {
	if d.Status.Withheld {
		d.Timelines = slices.Clone(d.Timelines)
		for rank := range d.Timelines {
			spans := slices.Clone(d.Timelines[rank].Spans)
			for i := range spans {
				spans[i].Active, spans[i].Messages = 0, 0
			}
			d.Timelines[rank].Spans = spans
		}
		return
	}
	if d.Parameters = parameters(job.Spec); job.State == wire.Succeeded && job.Progress != nil {
		d.Preview = job.Progress.Preview
	}
}

// parameters lists what a job was given beside its inputs and outputs, without what may be a secret.
func parameters(spec *wire.JobSpec) (facts []wire.Fact) {
	add := func(name, value string) {
		if value != "" {
			facts = append(facts, wire.Fact{Name: name, Value: value})
		}
	}
	for _, s := range spec.Settings {
		if protocol.IsAlgorithm(spec.Program) {
			add(s.Name, s.Value) // These are checked, and none is for a secret.
		} else if s.Name != protocol.ScriptSetting {
			add(s.Name, withoutSecrets([]string{"--" + s.Name, s.Value})[1])
		}
	}
	words := withoutSecrets(spec.Args)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\"'") {
			words[i] = strconv.Quote(word)
		}
	}
	add("arguments", strings.Join(words, " "))
	variables := slices.Clone(spec.Env)
	for _, file := range spec.Files {
		if file.Kind == wire.Variables {
			variables = append(variables, "some that the job sets, which are not shown")
		} else if !slices.Contains(spec.Settings, wire.Setting{Name: protocol.ScriptSetting, Value: file.Name}) {
			add("side file", file.Name)
		}
	}
	add("variables", strings.Join(variables, ", "))
	if spec.Memory > 0 {
		add("memory", humanize.IBytes(uint64(spec.Memory))+" for each task")
	}
	if spec.CheckpointEvery > 0 {
		add("checkpoint-every", strconv.Itoa(spec.CheckpointEvery))
	}
	if spec.BarrierWindow != nil {
		add("barrier-window", strconv.Itoa(*spec.BarrierWindow))
	}
	if spec.SuperstepTimeout > 0 {
		add("superstep-timeout", spec.SuperstepTimeout.String())
	}
	return facts
}

const (
	hidden     = "•••"
	secretName = `(?i)(secret|token|passw|passphrase|pwd|credential|auth|signature|key)[\w.-]*`
)

var (
	secretFlag = regexp.MustCompile(`^-[\w.-]*` + secretName + `$`)
	// secrets match what comes before one, the secret, and what follows it: a URL's user, its query, and a named value.
	secrets = []*regexp.Regexp{
		regexp.MustCompile(`(://)\S*(?P<after>@)`),
		regexp.MustCompile(`(://[^\s?]*\?)\S+`),
		regexp.MustCompile(`(?s)(` + secretName + `["']?\s*[=:]).+`),
	}
)

// withoutSecrets hides what looks like a secret among a program's own words. A report is passed on, and a password
// can hold any character, so it hides too much rather than too little.
func withoutSecrets(words []string) []string {
	safe := slices.Clone(words)
	for i := range words {
		for _, secret := range secrets {
			safe[i] = secret.ReplaceAllString(safe[i], "${1}"+hidden+"${after}")
		}
		if i > 0 && secretFlag.MatchString(words[i-1]) {
			safe[i] = hidden
		}
	}
	return safe
}
