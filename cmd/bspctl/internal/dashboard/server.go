// Package dashboard shows a cluster and its jobs as web pages, served on loopback or saved as one file.
//
// A page is rendered whole on this side, with its style and its charts inline, so it needs no second request and
// no script. The one script that a served page carries fetches that page again and applies what has changed.
package dashboard

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// patience bounds the calls behind one page. It is longer than a client's own search for a leader.
const patience = 15 * time.Second

var errNoPage = errors.New("the dashboard has no page at this address")

// Server serves the dashboard of one cluster to whoever has its link, with the rights of its client.
type Server struct {
	cluster  *client.Client
	listener net.Listener
	pages    http.Handler
	logs     logCache

	token, ticket string
	ticketUsed    atomic.Bool
}

// Listen opens a loopback port, or any free one for 0. [Server.Serve] closes it.
func Listen(cluster *client.Client, port uint16) (*Server, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, err
	}
	s := &Server{cluster: cluster, listener: listener, token: rand.Text(), ticket: rand.Text()}
	s.pages = s.routes()
	return s, nil
}

func (s *Server) routes() http.Handler {
	pages, home := http.NewServeMux(), s.home()
	pages.Handle("GET "+home+"{$}", s.show(func(r *http.Request) (page, error) {
		return clusterPage(r.Context(), s.cluster)
	}))
	// Without the slash, this page and the cluster's can share their relative links.
	pages.Handle("GET "+home+"jobs/{$}", http.RedirectHandler(home+"jobs", http.StatusSeeOther))
	pages.Handle("GET "+home+"jobs", s.show(func(r *http.Request) (page, error) {
		return jobsPage(r.Context(), s.cluster, r.URL.Query())
	}))
	job := s.show(func(r *http.Request) (page, error) {
		id := wire.JobID(r.PathValue("id"))
		return jobPage(r.Context(), s.cluster, id, s.logs.of(id), logPatience)
	})
	pages.Handle("GET "+home+"jobs/{id}", job)
	pages.Handle("GET "+home+"jobs/{id}/{$}", job)
	pages.Handle("GET "+home, s.show(func(*http.Request) (page, error) { return page{}, errNoPage }))
	return pages
}

func (s *Server) home() string { return "/" + s.token + "/" }

// Link returns the address of the cluster's page. The token in it is all that a visitor needs.
func (s *Server) Link() string { return s.linkTo(s.token) }

// Ticket returns an address that leads to the link once. It is the one to start a browser with, since the other
// users of a machine can read a command line for as long as its process runs.
func (s *Server) Ticket() string { return s.linkTo(s.ticket) }

func (s *Server) linkTo(secret string) string {
	return fmt.Sprintf("http://%s/%s/", s.listener.Addr(), secret)
}

// Serve answers requests until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{Handler: http.HandlerFunc(s.admit), ReadHeaderTimeout: patience, MaxHeaderBytes: 64 << 10}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) admit(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", servedPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")

	first, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	presents := func(secret string) bool { return subtle.ConstantTimeCompare([]byte(first), []byte(secret)) == 1 }
	switch {
	case !namesLoopback(r.Host):
		http.Error(w, "This dashboard answers only at 127.0.0.1 or localhost.", http.StatusForbidden)
	case presents(s.token):
		s.pages.ServeHTTP(w, r)
	case presents(s.ticket) && !s.ticketUsed.Swap(true):
		http.Redirect(w, r, s.home(), http.StatusSeeOther)
	default:
		http.Error(w, "Open the whole link that bspctl ui printed. It is a new one each time.", http.StatusForbidden)
	}
}

// namesLoopback refuses the names of other sites, since any site can point one at the loopback address.
// The port may be any: ssh -L can forward from another.
func namesLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return name == "127.0.0.1" || name == "::1" || name == "localhost"
}

// show serves the page that build returns, or else one that says what went wrong and tries again.
func (s *Server) show(build func(*http.Request) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		p, err := build(r.WithContext(ctx))
		status := http.StatusOK
		if err != nil {
			p, status = problemPage(err)
			p.Sought = r.PathValue("id")
		}
		p.Home = s.home()
		html, err := p.render()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = w.Write(html) // The browser has left.
	}
}

func problemPage(err error) (page, int) {
	p, status := page{Title: "The cluster is unreachable", Live: true, Problem: err.Error()}, http.StatusServiceUnavailable
	outage, _ := errors.AsType[*wire.NoLeaderError](err)
	switch code := rpc.CodeOf(err); {
	case outage != nil && outage.Answered:
		p.Title = "The cluster has no leader"
	case errors.Is(err, errNoPage):
		p.Title, p.Live, status = "No such page", false, http.StatusNotFound
	case code == rpc.NotFound:
		p.Title, p.Live, status = "No such job", false, http.StatusNotFound
	case code != "":
		p.Title, status = "The cluster refused", http.StatusBadGateway
	}
	return p, status
}
