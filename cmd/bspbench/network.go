package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/internal/netns"
)

// networkSuite counts the bytes that jobs report, to which TLS and TCP add 5%. Then it holds the links of four grooms to
// 1 Gbit/s with tc. All share this machine's cores, so the links weigh less than they would on four machines.
func (b *bench) networkSuite() error {
	if err := b.countBytes(); err != nil {
		return err
	}
	if err := netns.Check(); err != nil {
		fmt.Fprintln(b.progress, "skipping the links of 1 Gbit/s, which take Linux, root, iproute2 and util-linux:", err)
		return nil
	}
	return b.onOwnNetwork(4, b.holdLinks)
}

// countBytes gives each task a groom of its own, and compares what crosses between those with what the tasks hand over.
// The bytes are the same in every run. The graph is a quarter the size, since one machine has to hold all the grooms.
func (b *bench) countBytes() error {
	most := b.mostTasks(64)
	return b.onCluster(most, func(c cluster) error {
		for _, k := range graphalytics {
			in, err := b.kronecker(max(b.scale-2, 8), k.weighted)
			if err != nil {
				return err
			}
			engines := []engine{b.lockstep(embedded)}
			counts := []int{2, 4, min(16, most)}
			if k.kernel == pagerank { // So many grooms take over ten seconds a job on two cores.
				counts = append(counts, most)
			}
			for _, tasks := range slices.Compact(counts) {
				c.name, c.tasks = fmt.Sprint(tasks, " grooms"), tasks
				engines = append(engines, b.lockstep(c.venue))
			}
			for _, s := range b.race(task{k.kernel, in}, 1, engines...)[1:] {
				if len(s.runs) == 0 {
					continue
				}
				job, name := s.runs[0].job, k.name+", "+s.engine
				if k.kernel == pagerank || k.weighted { // The others load as PageRank does.
					b.addBytes(name, "load, per edge", job.Sent, func(sent wire.Bytes) float64 { return float64(sent.Load) / in.edges })
				}
				b.addBytes(name, "a superstep, per edge", job.Sent, func(sent wire.Bytes) float64 {
					return float64(sent.Compute) / float64(max(job.Superstep, 1)) / in.edges
				})
			}
		}
		return nil
	})
}

func (b *bench) addBytes(name, measure string, sent wire.Traffic, of func(wire.Bytes) float64) {
	b.add(row{Name: name, Measure: measure, Unit: "B", Ours: newFigure("on links", of(sent.Network)), Theirs: newFigure("between tasks", of(sent.Tasks))})
}

func (b *bench) holdLinks(v venue, hosts []*netns.Host) error {
	at := func(name, rate string) engine {
		return engine{name, func(t task, folder string) (outcome, error) {
			for _, h := range hosts {
				if err := h.Hold(rate); err != nil {
					return outcome{}, err
				}
			}
			return b.lockstep(v).run(t, folder)
		}}
	}
	for _, k := range graphalytics {
		in, err := b.kronecker(b.scale, k.weighted)
		if err != nil {
			return err
		}
		all := b.race(task{k.kernel, in}, b.fewRepeats(), at("free links", ""), at("1 Gbit/s", "1gbit"))
		for _, m := range []measure{total, compute} {
			b.compare(k.name+", four grooms at 1 Gbit/s", m, all[1], all[0], 0)
		}
	}
	return nil
}

// onOwnNetwork starts grooms in a network namespace each, around a master and the client, uses them and stops them.
func (b *bench) onOwnNetwork(grooms int, use func(venue, []*netns.Host) error) (err error) {
	hub, err := netns.NewHost()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, hub.Close()) }()
	network, err := hub.NewNetwork(1, grooms)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, network.Close()) }()
	dir, err1 := os.MkdirTemp(b.scratch, "network-")
	authority, err2 := creds.NewAuthority()
	self, err3 := user.Current()
	if err := cmp.Or(err1, err2, err3); err != nil {
		return err
	}
	issue := func(role creds.Role, name string) string {
		path := filepath.Join(dir, name+".pem")
		credential, failed := authority.Issue(role, name, 24*time.Hour)
		if failed == nil {
			failed = credential.Save(path)
		}
		err = cmp.Or(err, failed)
		return path
	}
	daemon := func(h *netns.Host, role creds.Role, name, address string, flags ...string) []string {
		return slices.Concat(h.Enter, []string{
			b.bspctl(), string(role), "run", "--credential", issue(role, name), "--dir", filepath.Join(dir, name), "--listen", address,
		}, flags)
	}
	master := network.HubIP + ":7400"
	daemons := [][]string{daemon(hub, creds.Master, "master", master, "--peers", "master="+master, "--store", filepath.Join(dir, "store"))}
	for i, h := range network.Hosts {
		daemons = append(daemons, daemon(h, creds.Groom, fmt.Sprint("groom-", i), h.IP+":7401", "--masters", master, "--slots", "1", "--worker-user", self.Username))
	}
	v := venue{name: "Lockstep", profile: filepath.Join(dir, "client.toml"), tasks: grooms, enter: hub.Enter}
	profile := fmt.Appendf(nil, "masters = [%q]\ncredential = %q\n", master, issue(creds.Admin, "admin"))
	if err := cmp.Or(err, os.WriteFile(v.profile, profile, 0o600)); err != nil {
		return err
	}
	return b.whileRunning(daemons, func() error {
		if _, err := b.example(cluster{venue: v}, "hello"); err != nil { // It waits for all the grooms.
			return err
		}
		return use(v, network.Hosts)
	})
}

// whileRunning runs some commands for as long as work takes. If one ends sooner, that interrupts work.
func (b *bench) whileRunning(commands [][]string, work func() error) error {
	outer := b.ctx
	ctx, stop := context.WithCancelCause(outer)
	var running sync.WaitGroup
	for _, argv := range commands {
		running.Go(func() {
			_, err := execute(ctx, nil, argv...)
			stop(err)
		})
	}
	b.ctx = ctx
	err := work()
	b.ctx, err = outer, errors.Join(context.Cause(ctx), err)
	stop(nil)
	running.Wait()
	return err
}
