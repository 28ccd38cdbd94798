package daemon

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
)

// monitor serves a daemon's metrics and health. It shows numbers and states, and can change nothing.
type monitor struct {
	// listener is nil if no address was set.
	listener net.Listener
	registry *prometheus.Registry
	release  string
}

func (p *Process) monitor() (*monitor, error) {
	m := &monitor{registry: prometheus.NewRegistry(), release: p.release}
	if p.Metrics == "" {
		return m, nil
	}
	var err error
	if m.listener, err = net.Listen("tcp", p.Metrics); err != nil {
		return nil, fmt.Errorf("metrics: %w", err)
	}
	return m, nil
}

func (m *monitor) gauge(name, help string, value func() float64) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value))
}

func (m *monitor) counter(name, help string, value func() float64) {
	m.registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, value))
}

// start serves until stop is called.
func (m *monitor) start(c *claimed, health func() error) (stop func()) {
	if m.listener == nil {
		return func() {}
	}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.gauge("lockstep_certificate_expiry_timestamp_seconds", "When this daemon's certificate expires.",
		func() float64 { return float64(c.credential.Expires().Unix()) })

	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "lockstep_build_info", Help: "1, with this daemon's version in the labels.",
		ConstLabels: prometheus.Labels{"version": m.release, "cluster_protocol": fmt.Sprint(protocol.ClusterProtocol)},
	}, func() float64 { return 1 }))

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
		if err := health(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	server := &http.Server{
		Handler:     mux,
		ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(c.log.Handler(), slog.LevelWarn),
	}
	c.log.Info("serving metrics and health", "address", m.listener.Addr().String())
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(m.listener) }) // It ends only when closed.
	return func() {
		server.Close()
		serving.Wait()
	}
}
