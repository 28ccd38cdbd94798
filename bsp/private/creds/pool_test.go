package creds

import (
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/must"
)

func TestAPoolsGroomsAndWorkersBearItsNameAndSerial(t *testing.T) {
	authority := must.Get(NewAuthority())
	master, pool := must.Get(authority.Issue(Master, "m1", time.Hour)), must.Get(authority.Issue(Pool, "spot", time.Hour))
	groom := must.Get(pool.Join("a"))
	for client, want := range map[*Credential]Identity{
		groom: {Groom, "spot:a", "", pool.Serial},
		must.Get(Parse(must.Get(groom.IssueWorker("job.2")).PEM())): {Worker, "spot:a", "job.2", pool.Serial},
	} {
		if got, err := handshake(t, client, master); got != want {
			t.Errorf("got %+v, %v, want %+v", got, err, want)
		}
	}
}

func TestAPoolGrantsNothingElse(t *testing.T) {
	authority := must.Get(NewAuthority())
	master, pool := must.Get(authority.Issue(Master, "m1", time.Hour)), must.Get(authority.Issue(Pool, "spot", time.Hour))
	named := must.Get(authority.Issue(Groom, "g1", time.Hour))
	for _, c := range []struct {
		signer *Credential
		role   Role
		name   string
	}{
		{pool, Master, "m1"}, {pool, Admin, "operator"}, {pool, User, "analyst"}, {pool, Pool, "other"},
		{pool, Groom, "other:a"}, {pool, Groom, ""}, {pool, Worker, "job.1"}, {named, Groom, "a"}, {named, Pool, "spot"},
	} {
		b := must.Get(sign(&c.signer.bundle, memberTemplate(c.role, c.name, time.Now().Add(time.Hour))))
		client := *c.signer
		client.own.PrivateKey, client.own.Leaf, client.own.Certificate = b.key, b.chain[0], [][]byte{b.chain[0].Raw, b.chain[1].Raw}
		if id, err := handshake(t, &client, master); !errors.Is(err, ErrUntrusted) {
			t.Errorf("%s %q, signed by %v, was taken for %v: %v", c.role, c.name, c.signer.Identity, id, err)
		}
	}
}

func TestAnyHostGivesAMemberAName(t *testing.T) {
	pool := must.Get(must.Get(NewAuthority()).Issue(Pool, strings.Repeat("p", maxPoolName), time.Hour))
	for host, want := range map[string]string{
		"ip-10-0-3-7.internal": "ip-10-0-3-7-", "": "", "-é:a b": "ab-", strings.Repeat("x", 60) + "-7": strings.Repeat("x", 30) + "-7-",
	} {
		if name := must.Get(pool.Join(NewMember(host))).Name; len(name) > 64 || !regexp.MustCompile(":"+want+"[a-z2-7]{6}$").MatchString(name) {
			t.Errorf("host %q gives %q", host, name)
		}
	}
}
