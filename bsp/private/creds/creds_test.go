package creds

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/must"
)

// handshake returns whom the server saw.
func handshake(t *testing.T, client, server *Credential) (Identity, error) {
	t.Helper()
	listener := must.Get(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	dialed := make(chan *Conn, 1)
	go func() {
		conn, _ := client.Dial(t.Context(), listener.Addr().String(), "test", server.Role)
		dialed <- conn
	}()
	conn, err := server.Accept(t.Context(), must.Get(listener.Accept()), "test")
	if other := <-dialed; other != nil {
		other.Close()
	}
	if err != nil {
		return Identity{}, err
	}
	conn.Close()
	return conn.Peer, nil
}

func TestAWorkerIsKnownByItsGroomAndAttempt(t *testing.T) {
	authority := must.Get(NewAuthority())
	groom := must.Get(authority.Issue(Groom, "g1", time.Hour))
	worker := must.Get(Parse(must.Get(groom.IssueWorker("job.2")).PEM()))
	got, err := handshake(t, worker, must.Get(authority.Issue(Master, "m1", time.Hour)))
	if want := (Identity{Worker, "g1", "job.2", groom.Serial}); got != want {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
}

func TestOnlyTheAuthorityGrantsRoles(t *testing.T) {
	authority := must.Get(NewAuthority())
	master := must.Get(authority.Issue(Master, "m1", time.Hour))
	groom, user := must.Get(authority.Issue(Groom, "g1", time.Hour)), must.Get(authority.Issue(User, "analyst", time.Hour))
	if _, err := user.IssueWorker("job.1"); err == nil {
		t.Error("a user signed a worker")
	}

	forged := must.Get(sign(&groom.bundle, memberTemplate(Master, "m2", time.Now().Add(time.Hour))))
	impostor := *groom
	impostor.own.PrivateKey, impostor.own.Leaf = forged.key, forged.chain[0]
	impostor.own.Certificate = [][]byte{forged.chain[0].Raw, forged.chain[1].Raw}
	stranger := *must.Get(must.Get(NewAuthority()).Issue(Admin, "admin", time.Hour))
	stranger.roots = master.roots
	for name, client := range map[string]*Credential{"a master signed by a groom": &impostor, "another cluster's admin": &stranger} {
		if id, err := handshake(t, client, master); !errors.Is(err, ErrUntrusted) {
			t.Errorf("%s was taken for %v: %v", name, id, err)
		}
	}
}

func TestFiles(t *testing.T) {
	dir := t.TempDir()
	authorityFile, userFile := filepath.Join(dir, "authority.pem"), filepath.Join(dir, "user.pem")
	if err := must.Get(NewAuthority()).Save(authorityFile); err != nil {
		t.Fatal(err)
	}
	authority := must.Get(LoadAuthority(authorityFile))
	user := must.Get(authority.Issue(User, "analyst", time.Hour))
	if err := user.Save(userFile); err != nil {
		t.Fatal(err)
	}
	if got := must.Get(Load(userFile)); got.Identity != user.Identity {
		t.Errorf("loaded %+v, want %+v", got.Identity, user.Identity)
	}
	if mode := must.Get(os.Stat(userFile)).Mode(); mode != 0o600 {
		t.Errorf("the key has mode %v", mode)
	}

	expired := must.Get(sign(&authority.bundle, memberTemplate(User, "analyst", time.Now().Add(-time.Minute))))
	if id := must.Get(Describe(expired.PEM())); id.Name != "analyst" {
		t.Errorf("an expired credential names %v", id)
	}
	second := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"this is the authority": second(Load(authorityFile)),
		"not the authority":     second(LoadAuthority(userFile)),
		"expired":               second(Parse(expired.PEM())),
		"not a Lockstep":        second(Parse([]byte("hello"))),
		"cannot be a name":      second(authority.Issue(User, "../x", time.Hour)),
		"unknown role":          second(authority.Issue(Worker, "w", time.Hour)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
