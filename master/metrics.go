package master

import (
	"context"
	"errors"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lockstep-bsp/lockstep/master/internal/replica"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

// Health returns nil while this master works and is in touch with a leader, and otherwise says what is wrong.
func (m *BSPMaster) Health() error {
	if err := errors.Join(context.Cause(m.replica.Fault()), context.Cause(m.life)); err != nil {
		return err
	}
	switch known := m.replica.Leader(); {
	case !m.members.isMember(m.members.self.ID):
		return fmt.Errorf("master %s has not been added to a cluster, or has been removed", m.members.self.ID)
	case known.ID == "":
		return fmt.Errorf("master %s knows of no leader, which takes a majority of the masters", m.members.self.ID)
	case known.ID == m.members.self.ID && m.leader.Load() == nil:
		return fmt.Errorf("master %s has been elected and is catching up with its log", m.members.self.ID)
	}
	return nil
}

// Collector returns the master's Prometheus metrics. Gauges show the replicated state, so every master has
// them. Counters count what this master did as the leader, so sum them over all.
func (m *BSPMaster) Collector() prometheus.Collector { return m.metrics }

type metrics struct {
	all                                                               []prometheus.Collector
	elections, submitted, rollBacks, releases, heartbeats, groomsLost prometheus.Counter
	ended, groomsRefused                                              *prometheus.CounterVec
	commits                                                           prometheus.Histogram
	waiting, usedSlots                                                *prometheus.Desc
	replica                                                           *replica.Replica
	queues                                                            []Queue
}

const metricPrefix = "lockstep_master_"

func newMetrics(r *replica.Replica, queues []Queue, leads func() bool) *metrics {
	m := &metrics{replica: r, queues: queues}
	counter := func(name, help string) prometheus.Counter {
		c := prometheus.NewCounter(prometheus.CounterOpts{Name: metricPrefix + name, Help: help})
		m.all = append(m.all, c)
		return c
	}
	gauge := func(name, help string, read func(*state.State) int) {
		m.all = append(m.all, prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: metricPrefix + name, Help: help}, func() (n float64) {
			r.Read(func(s *state.State) { n = float64(read(s)) })
			return n
		}))
	}
	m.elections = counter("elections_won_total", "Terms in which this master led.")
	m.submitted = counter("jobs_submitted_total", "Jobs accepted.")
	m.rollBacks = counter("rollbacks_total", "Attempts that ended with their job going back to the WAIT_QUEUE.")
	m.releases = counter("barrier_releases_total", "Barrier releases proposed.")
	m.heartbeats = counter("heartbeats_total", "Reports from grooms.")
	m.groomsLost = counter("grooms_lost_total", "Leases that ran out.")
	m.ended = prometheus.NewCounterVec(prometheus.CounterOpts{Name: metricPrefix + "jobs_ended_total", Help: "Jobs ended, by final state."}, []string{"state"})
	m.groomsRefused = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: metricPrefix + "grooms_refused_total", Help: "Reports refused for a groom's version, or because its name was taken.",
	}, []string{"reason"})
	m.commits = prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: metricPrefix + "commit_seconds", Help: "Time from proposing an entry of the log until it is applied.",
		Buckets: prometheus.ExponentialBuckets(0.00025, 2, 15),
	})
	m.all = append(m.all, m.ended, m.groomsRefused, m.commits)
	m.waiting = prometheus.NewDesc(metricPrefix+"jobs_waiting", "Jobs in the WAIT_QUEUE.", []string{"queue"}, nil)
	m.usedSlots = prometheus.NewDesc(metricPrefix+"slots_used", "Slots that placed jobs hold.", []string{"queue"}, nil)

	gauge("leader", "1 while this master leads.", func(*state.State) int {
		if !leads() {
			return 0
		}
		return 1
	})
	gauge("term", "The Raft term.", func(*state.State) int { return int(r.Term()) })
	gauge("applied_index", "The last entry of the log that was applied.", func(*state.State) int { return int(r.Applied()) })
	gauge("last_log_term", "The term of the last entry that this master holds.", func(*state.State) int { return int(r.Last().Term) })
	gauge("last_log_index", "The last entry that this master holds, applied or not.", func(*state.State) int { return int(r.Last().Index) })
	gauge("grooms", "Live grooms.", func(s *state.State) int { return len(s.Grooms()) })
	gauge("grooms_absent", "Grooms that are down and expected back.", func(s *state.State) int { return len(s.Absent()) })
	gauge("history_jobs", "Jobs in the history.", func(s *state.State) int { return len(s.Retired()) })
	gauge("slots", "Slots of the live grooms.", func(s *state.State) (slots int) {
		for _, groom := range s.Grooms() {
			slots += groom.Slots
		}
		return slots
	})
	return m
}

// Describe implements [prometheus.Collector].
func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, c := range m.all {
		c.Describe(out)
	}
	out <- m.waiting
	out <- m.usedSlots
}

// Collect implements [prometheus.Collector].
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	for _, c := range m.all {
		c.Collect(out)
	}
	var waiting, used map[string]int
	m.replica.Read(func(s *state.State) { waiting, used = s.WaitQueue().Lengths(), s.Shares().Queues })
	for _, q := range m.queues {
		out <- prometheus.MustNewConstMetric(m.waiting, prometheus.GaugeValue, float64(waiting[q.Name]), q.Name)
		out <- prometheus.MustNewConstMetric(m.usedSlots, prometheus.GaugeValue, float64(used[q.Name]), q.Name)
	}
}
