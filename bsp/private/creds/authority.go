package creds

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"os"
	"time"
)

const (
	authorityLife = 30 * 365 * 24 * time.Hour
	// clockSlack backdates certificates, so that a machine whose clock is behind accepts a new one.
	clockSlack = time.Hour
)

// Authority signs the certificates of one cluster.
type Authority struct{ bundle }

// NewAuthority makes the authority of a new cluster.
func NewAuthority() (*Authority, error) {
	b, err := sign(nil, &x509.Certificate{
		// The random name makes another cluster's certificate fail as "unknown authority".
		Subject:  pkix.Name{CommonName: "Lockstep cluster " + rand.Text()[:8]},
		NotAfter: time.Now().Add(authorityLife),
		IsCA:     true, MaxPathLen: 1, KeyUsage: x509.KeyUsageCertSign,
	})
	return &Authority{b}, err
}

// LoadAuthority reads a file written by [Authority.Save].
func LoadAuthority(path string) (*Authority, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	b, err := parseBundle(data)
	if err == nil && len(b.chain) != 1 {
		err = errors.New("it holds a member's credential, not the authority")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Authority{b}, nil
}

// CheckHolder refuses a role or a name that the authority does not sign.
func CheckHolder(role Role, name string) error {
	switch {
	case !(Identity{Role: role}).Is(Master, Groom, Pool, User, Admin):
		return fmt.Errorf("unknown role %q: choose master, groom, pool, user or admin", role)
	case !validName.MatchString(name):
		return fmt.Errorf("%q cannot be a name: use up to 64 letters, digits and . _ @ -", name)
	case role == Pool && len(name) > maxPoolName:
		return fmt.Errorf("%q cannot be the name of a pool, which has at most %d characters", name, maxPoolName)
	}
	return nil
}

// Issue makes a key and a certificate for a master, a groom, a pool or a user.
func (a *Authority) Issue(role Role, name string, life time.Duration) (*Credential, error) {
	if err := CheckHolder(role, name); err != nil {
		return nil, err
	}
	template := memberTemplate(role, name, time.Now().Add(life))
	if role == Groom || role == Pool {
		template.IsCA, template.MaxPathLenZero = true, true
		template.KeyUsage |= x509.KeyUsageCertSign
	}
	b, err := sign(&a.bundle, template)
	if err != nil {
		return nil, err
	}
	return newCredential(b)
}

// IssueWorker lets a groom make the credential of its worker for one attempt.
func (c *Credential) IssueWorker(attempt string) (*Credential, error) {
	signer, template := &c.bundle, memberTemplate(Worker, attempt, c.Expires())
	if c.pool != nil { // An authority allows only one signer between itself and a worker.
		signer, template.Subject.Organization = c.pool, []string{c.chain[0].Subject.CommonName}
	}
	b, err := sign(signer, template)
	if err != nil {
		return nil, err
	}
	return newCredential(b)
}

func memberTemplate(role Role, name string, expires time.Time) *x509.Certificate {
	return &x509.Certificate{
		Subject:     pkix.Name{CommonName: name, OrganizationalUnit: []string{string(role)}},
		NotAfter:    expires,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
}

// sign makes a key and its certificate, which is self-signed if signer is nil.
func sign(signer *bundle, template *x509.Certificate) (bundle, error) {
	public, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return bundle{}, err
	}
	template.NotBefore, template.BasicConstraintsValid = time.Now().Add(-clockSlack), true
	parent, parentKey, above := template, key, []*x509.Certificate(nil)
	if signer != nil {
		parent, parentKey, above = signer.chain[0], signer.key, signer.chain
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, public, parentKey)
	if err != nil {
		return bundle{}, err
	}
	cert, err := x509.ParseCertificate(der)
	return bundle{key, append([]*x509.Certificate{cert}, above...)}, err
}
