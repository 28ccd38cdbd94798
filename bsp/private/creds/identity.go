// Package creds makes and checks the certificates behind a cluster's mutual TLS.
//
// One authority signs masters, grooms and users, and its key is needed only to do that. A groom in turn
// signs its workers, each for one attempt of one job. The authority also signs pools, and a pool its grooms and
// their workers. A peer is known by the role and the name in its certificate, not by its address, so machines
// can move without new certificates.
//
// It is not for users, and may change in any release.
package creds

import (
	"crypto/x509"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// Role says what the holder of a certificate may do.
type Role string

// The roles. An Admin is a user who may also operate the cluster and act on anyone's job. A Pool may do
// nothing but become one of its grooms; see [Credential.Join].
const (
	Master Role = "master"
	Groom  Role = "groom"
	Pool   Role = "pool"
	Worker Role = "worker"
	User   Role = "user"
	Admin  Role = "admin"
)

// Identity is who is at the other end of a connection.
type Identity struct {
	Role Role
	// Name is the master's ID, the groom's name or the user's. A worker has the name of its groom.
	Name string
	// Attempt is the attempt that a worker speaks for.
	Attempt string
	// Serial identifies the certificate that the authority signed, for revoking it. A pool's grooms all have the pool's.
	Serial string
}

func (id Identity) String() string { return fmt.Sprintf("%s %q", id.Role, id.Name) }

// Is reports whether the identity has one of the roles.
func (id Identity) Is(roles ...Role) bool { return slices.Contains(roles, id.Role) }

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$`)

var errAuthority = errors.New("this is the authority, which only signs: use a credential issued with it")

// identify reads a verified chain, which runs from the leaf to the authority.
func identify(chain []*x509.Certificate) (Identity, error) {
	leaf := chain[0]
	switch {
	case len(chain) == 1:
		return Identity{}, errAuthority
	case len(chain) == 2 && roleOf(leaf) != Worker:
		return Identity{Role: roleOf(leaf), Name: leaf.Subject.CommonName, Serial: serialOf(leaf)}, nil
	case len(chain) == 3 && roleOf(leaf) == Worker && roleOf(chain[1]) == Groom:
		groom := chain[1]
		return Identity{Role: Worker, Name: groom.Subject.CommonName, Attempt: leaf.Subject.CommonName, Serial: serialOf(groom)}, nil
	case len(chain) == 3 && roleOf(leaf) == Groom && roleOf(chain[1]) == Pool:
		name, err := pooledName(chain[1].Subject.CommonName, leaf.Subject.CommonName)
		return Identity{Role: Groom, Name: name, Serial: serialOf(chain[1])}, err
	case len(chain) == 3 && roleOf(leaf) == Worker && roleOf(chain[1]) == Pool && len(leaf.Subject.Organization) == 1:
		name, err := pooledName(chain[1].Subject.CommonName, leaf.Subject.Organization[0])
		return Identity{Role: Worker, Name: name, Attempt: leaf.Subject.CommonName, Serial: serialOf(chain[1])}, err
	default:
		return Identity{}, errors.New("the certificate was signed by one who may not grant its role")
	}
}

func roleOf(c *x509.Certificate) Role {
	if units := c.Subject.OrganizationalUnit; len(units) == 1 {
		return Role(units[0])
	}
	return ""
}

func serialOf(c *x509.Certificate) string { return c.SerialNumber.Text(16) }
