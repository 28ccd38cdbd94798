package faults

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/must"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

var (
	firstSeed = flag.Int("seed", 0, "the first seed of TestRandomFaults")
	seeds     = flag.Int("seeds", 3, "how many seeds TestRandomFaults runs")
)

// TestRandomFaults runs one job for each seed, on a new cluster, through faults that the seed picks. A seed
// fixes the job, the faults, their moments and their lengths, but not how the processes are scheduled.
func TestRandomFaults(t *testing.T) {
	b, totals := newBench(t), &tally{counts: map[string]int{}}
	t.Cleanup(func() { t.Log(totals) })
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			r := &trial{t: t, random: rand.New(rand.NewPCG(uint64(seed), 0)), totals: totals}
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("%s\nRun it again with: go test ./cmd/internal/faults -run Random -seed %d -seeds 1 -v", &r.story, seed)
				}
			})
			r.run(b, workloadOf(seed))
		})
	}
}

// trial is one seed's run.
type trial struct {
	t      *testing.T
	c      *cluster
	random *rand.Rand
	want   outcome
	totals *tally
	story  strings.Builder
}

func (r *trial) run(b *bench, workload string) {
	r.want = b.undisturbed(r.t, workload)
	r.c = startCluster(r.t, 3)
	flags := []string{"--json", "--max-attempts", "100"}
	if r.random.IntN(5) > 0 {
		flags = append(flags, "--checkpoint-every", strconv.FormatInt(1+r.random.Int64N(1+r.want.supersteps/8), 10))
	}
	if r.random.IntN(2) == 0 {
		flags = append(flags, "--barrier-window", strconv.Itoa([]int{0, 1, 16}[r.random.IntN(3)]))
	}
	fmt.Fprintln(&r.story, workload, flags)

	// The client watches through all that follows.
	submit := b.start(r.t, r.c, workload, flags...)
	var healing sync.WaitGroup
	defer healing.Wait()
	for _, s := range r.plan() {
		if s.needsRead {
			s.moment = max(s.moment, 0)
		}
		phase := r.await(s.moment)
		if phase == "" {
			break
		}
		fmt.Fprintf(&r.story, "%s  %s for %v, %s\n", time.Now().Format("15:04:05.000"), s.name, s.length, phase)
		r.totals.add("fault: " + s.name)
		r.totals.add("struck " + phase)
		heal := s.inject(r.c.draw(rand.New(rand.NewPCG(s.victims, 0))))
		healing.Go(func() {
			time.Sleep(s.length)
			heal()
		})
		if s.moment == submitting {
			r.await(launching) // A second fault could take the quorum, and a submission may then be refused.
		}
	}
	healing.Wait()
	r.check(submit.Wait())
}

func (r *trial) check(result bspctltest.Result) {
	var job wire.JobStatus
	if err := json.Unmarshal([]byte(result.Stdout), &job); err != nil || result.Status != 0 {
		r.t.Fatalf("the client ended with status %d:\n%s", result.Status, result.Stderr)
	}
	if got := outcomeOf(r.c.Shell, job); got != r.want {
		r.t.Errorf("got  %+v\nwant %+v", got, r.want)
	}
	bspctltest.Await(r.t, "the masters to recover", func() bool {
		jobs, err := r.c.client.Jobs(r.t.Context(), 2)
		if err == nil && len(jobs) != 1 {
			r.t.Errorf("one submission made %d jobs", len(jobs))
		}
		return err == nil
	})
	r.c.awaitClean()
	r.totals.add("runs")
	for range job.Epoch - 1 {
		r.totals.add("recoveries")
	}
	if job.Slots < len(job.Tasks) {
		r.totals.add("runs whose last attempt was packed")
	}
	if job.Spilled > 0 {
		r.totals.add("runs whose last attempt spilled")
	}
	if job.ResumedFrom > 0 {
		r.totals.add("runs whose last attempt resumed from a checkpoint")
	}
}

// moment is a point in a job's life. From 0 to 1 it is a share of the supersteps.
type moment float64

const (
	submitting moment = -2
	launching  moment = -1
	writing    moment = 2
	publishing moment = 3
)

type strike struct {
	fault
	moment  moment
	length  time.Duration
	victims uint64
}

// plan picks two to five faults. They overlap whenever the job gets on while one lasts.
func (r *trial) plan() []strike {
	strikes := make([]strike, 2+r.random.IntN(4))
	for i := range strikes {
		s := &strikes[i]
		choices := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return f.cuts && !namespaces })
		switch n := r.random.IntN(12); {
		case n < 4 && i == 0:
			s.moment, choices = submitting, faults[:2]
		case n < 2:
			s.moment = launching
		case n < 3:
			s.moment = writing
		case n < 4:
			s.moment = publishing
		default:
			s.moment = moment(r.random.Float64())
		}
		s.fault, s.victims = choices[r.random.IntN(len(choices))], r.random.Uint64()
		// The lengths fall on both sides of an election, the lease and the link timeout.
		s.length = time.Duration(r.random.Int64N(int64([]time.Duration{lease / 2, 2 * lease, 2 * linkTimeout}[r.random.IntN(3)]))).Round(time.Millisecond)
	}
	slices.SortStableFunc(strikes, func(a, b strike) int { return int(1e6 * (a.moment - b.moment)) })
	return strikes
}

// await returns what the job is doing once it has come to a moment, or "" if it has ended.
func (r *trial) await(m moment) string {
	if m == submitting {
		time.Sleep(time.Duration(r.random.IntN(60)) * time.Millisecond)
		return "during the submission"
	}
	out := filepath.Join(r.c.Dir, "out")
	for deadline := time.Now().Add(bspctltest.Patience); time.Now().Before(deadline); time.Sleep(3 * time.Millisecond) {
		if _, err := os.Stat(out); err == nil && digestOf(out) != r.want.digest {
			r.t.Fatal("the output appeared before it was whole")
		}
		job, ok := r.c.job()
		staged := len(must.Get(filepath.Glob(filepath.Join(r.c.Dir, ".*", "*", "part-*"))))
		switch {
		case !ok || job.State == wire.Waiting || job.State == wire.Suspended:
		case job.State.Ended():
			return ""
		case staged >= 3:
			return "while publishing"
		case job.Superstep == r.want.supersteps && job.Superstep > 0 && m <= writing:
			return "while writing"
		case job.Superstep == job.ResumedFrom && m == launching:
			return "while launching or loading"
		case float64(job.Superstep) > float64(m)*float64(r.want.supersteps):
			if job.Superstep == job.ResumedFrom {
				return "while launching or loading"
			}
			return "while computing"
		}
	}
	job, _ := r.c.job()
	r.t.Fatalf("the job hangs: %+v", job)
	return ""
}

// tally counts what all the runs met.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(what string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[what]++
}

func (t *tally) String() string {
	var b strings.Builder
	for _, what := range slices.Sorted(maps.Keys(t.counts)) {
		fmt.Fprintf(&b, "\n%5d  %s", t.counts[what], what)
	}
	return b.String()
}
