package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func (b *bench) bspctl() string { return filepath.Join(b.bin, "bspctl") }

// A venue is where Lockstep runs a job.
type venue struct {
	name string
	// profile is a cluster's. Each task must then get a groom of its own.
	profile string
	// tasks is 0 for the default.
	tasks int
	// enter starts a command on the cluster's network, if it has one of its own.
	enter []string
}

var embedded = venue{name: "Lockstep"}

// submit runs a job to its end, with its output in a folder.
func (b *bench) submit(v venue, output, program string, args ...string) (exited, wire.JobStatus, error) {
	argv := slices.Concat(v.enter, []string{b.bspctl(), "submit", program, "--json", "--output", output})
	if v.tasks > 0 {
		argv = append(argv, "--tasks", strconv.Itoa(v.tasks))
	}
	var job wire.JobStatus
	e, err := execute(b.ctx, []string{"BSP_CLUSTER=" + v.profile}, append(argv, args...)...)
	if err != nil {
		return e, job, err
	}
	if err := json.Unmarshal([]byte(e.stdout), &job); err != nil {
		return e, job, err
	}
	grooms := map[string]bool{}
	for _, t := range job.Tasks {
		grooms[t.Groom] = true
	}
	if v.profile != "" && len(grooms) != v.tasks {
		err = fmt.Errorf("%d tasks ran on %d grooms", v.tasks, len(grooms))
	}
	return e, job, err
}

func (b *bench) lockstep(v venue) engine {
	return engine{v.name, func(t task, folder string) (outcome, error) {
		output := filepath.Join(folder, "lockstep")
		args := append(t.words(t.flags), "--input", t.path, "--undirected="+strconv.FormatBool(!t.directed))
		e, job, err := b.submit(v, output, t.program, args...)
		o := outcome{total: e.seconds, compute: job.Seconds.Compute, load: job.Seconds.Load, peak: e.peak, cpu: e.cpu, job: job}
		summary := map[string]string{}
		for _, fact := range job.Summary {
			summary[fact.Name] = fact.Value
		}
		o.modularity, _ = strconv.ParseFloat(summary["modularity"], 64) // Most programs have none.
		o.answer = func() (*answer, error) {
			a, err := readSums(filepath.Join(output, "part-*"), t.sums)
			if err != nil {
				return nil, err
			}
			a.summary = summary
			return a, nil
		}
		o.agrees = func(first *answer) error {
			a, err := o.answer()
			if err != nil {
				return err
			}
			return first.matches(a)
		}
		return o, err
	}}
}

// cluster is three masters and some grooms, as processes of this machine.
type cluster struct {
	venue
	groomPIDs []int
}

// onCluster starts a cluster, warms it with a job, uses it and stops it.
func (b *bench) onCluster(grooms int, use func(cluster) error) (err error) {
	dir, err := os.MkdirTemp(b.scratch, "cluster-")
	if err != nil {
		return err
	}
	defer func() {
		_, failed := execute(context.WithoutCancel(b.ctx), nil, b.bspctl(), "cluster", "down", "--dir", dir)
		err = errors.Join(err, failed)
	}()
	e, err := execute(b.ctx, nil, b.bspctl(), "cluster", "up", "--json", "--dir", dir, "--masters", "3", "--grooms", strconv.Itoa(grooms))
	if err != nil {
		return err
	}
	var status wire.ClusterStatus
	if err := json.Unmarshal([]byte(e.stdout), &status); err != nil {
		return err
	}
	c := cluster{venue: venue{name: fmt.Sprintf("Lockstep, %d grooms", grooms), profile: filepath.Join(dir, "client.toml"), tasks: grooms}}
	for _, g := range status.Grooms {
		c.groomPIDs = append(c.groomPIDs, g.PID)
	}
	if _, err := b.example(c, "hello"); err != nil {
		return err
	}
	return use(c)
}

// fullestGroom is Lockstep on a cluster, with the peak memory of the groom that needs most, worker included.
func (b *bench) fullestGroom(c cluster) engine {
	return engine{c.name, func(t task, folder string) (outcome, error) {
		ctx, stop := context.WithCancel(b.ctx)
		peak := make(chan float64)
		go func() { peak <- watchPeaks(ctx, c.groomPIDs) }()
		o, err := b.lockstep(c.venue).run(t, folder)
		stop()
		o.peak = <-peak
		return o, err
	}}
}

// exampleRun is a job of one of the example programs.
type exampleRun struct {
	seconds  float64
	output   string
	counters map[string]int64
}

func (b *bench) example(c cluster, name string, args ...string) (exampleRun, error) {
	output := filepath.Join(b.scratch, "example")
	defer os.RemoveAll(output)
	e, job, err := b.submit(c.venue, output, filepath.Join(b.bin, name), args...)
	if err != nil {
		return exampleRun{}, err
	}
	text, err := os.ReadFile(filepath.Join(output, "part-00000"))
	return exampleRun{e.seconds, string(text), job.Counters}, err
}
