package creds

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
)

// ErrUntrusted marks a handshake that failed over a certificate, on either side. Trying again will not help.
var ErrUntrusted = errors.New("certificate refused")

// ErrOtherVersion marks a handshake that failed because the caller speaks another version of one of Lockstep's protocols.
var ErrOtherVersion = errors.New("the caller is a version of Lockstep that cannot mix with this one; upgrade the older")

// Credential is what one member of a cluster needs to prove who it is and to check others.
type Credential struct {
	Identity
	bundle
	own   tls.Certificate
	roots *x509.CertPool
	// pool is set for a pool's groom.
	pool *bundle
}

// Load reads a file written by [Credential.Save]. An expired certificate is an error.
func Load(path string) (*Credential, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	c, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// Parse reads the result of [Credential.PEM].
func Parse(data []byte) (*Credential, error) {
	b, err := parseBundle(data)
	if err != nil {
		return nil, err
	}
	return newCredential(b)
}

// Describe returns whom a credential's PEM names, even if it has expired, so that it can be renewed.
func Describe(data []byte) (Identity, error) {
	b, err := parseBundle(data)
	if err != nil {
		return Identity{}, err
	}
	return identify(b.chain)
}

func newCredential(b bundle) (*Credential, error) {
	top := len(b.chain) - 1
	if top == 0 {
		return nil, errAuthority
	}
	c := &Credential{bundle: b, roots: x509.NewCertPool(), own: tls.Certificate{PrivateKey: b.key, Leaf: b.chain[0]}}
	c.roots.AddCert(b.chain[top])
	for _, cert := range b.chain[:top] {
		c.own.Certificate = append(c.own.Certificate, cert.Raw)
	}
	var err error
	if c.Identity, err = c.verify(b.chain[:top]); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Credential) verify(presented []*x509.Certificate) (Identity, error) {
	options := x509.VerifyOptions{Roots: c.roots, Intermediates: x509.NewCertPool()}
	for _, cert := range presented[1:] {
		options.Intermediates.AddCert(cert)
	}
	chains, err := presented[0].Verify(options)
	if err != nil {
		return Identity{}, err
	}
	return identify(chains[0])
}

// Conn is a connection whose two ends have proved who they are.
type Conn struct {
	*tls.Conn
	Peer Identity
}

// Protocol returns the protocol that the two ends agreed on.
func (c *Conn) Protocol() string { return c.ConnectionState().NegotiatedProtocol }

// Close closes the socket at once. TLS would first send a notice, which blocks for seconds on a frozen
// peer; every protocol here frames its own messages, so none needs it.
func (c *Conn) Close() error { return c.NetConn().Close() }

// Dial connects to a member of the same cluster that has the given role and speaks protocol.
func (c *Credential) Dial(ctx context.Context, address, protocol string, role Role) (*Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	conn, err := c.handshake(ctx, socket, tls.Client, []string{protocol})
	if err == nil && conn.Peer.Role != role {
		socket.Close()
		err = fmt.Errorf("%w: it is %v, not a %s", ErrUntrusted, conn.Peer, role)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	return conn, nil
}

// Accept does the server's side of the handshake. On failure it closes the socket.
func (c *Credential) Accept(ctx context.Context, socket net.Conn, protocols ...string) (*Conn, error) {
	return c.handshake(ctx, socket, tls.Server, protocols)
}

func (c *Credential) handshake(ctx context.Context, socket net.Conn, side func(net.Conn, *tls.Config) *tls.Conn, protocols []string) (*Conn, error) {
	conn := new(Conn)
	conn.Conn = side(socket, &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{c.own},
		NextProtos:   protocols,
		ClientAuth:   tls.RequireAnyClientCert,
		// This turns off only the check by host name. VerifyConnection checks the chain, on both sides.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) (err error) {
			if conn.Peer, err = c.verify(state.PeerCertificates); err != nil {
				return fmt.Errorf("%w: it is not a valid one of this cluster: %w", ErrUntrusted, err)
			}
			return nil
		},
		GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			if asked := hello.SupportedProtos; len(asked) == 1 && strings.HasPrefix(asked[0], "lockstep-") && !slices.Contains(protocols, asked[0]) {
				return nil, fmt.Errorf("%w (it speaks %.40q, and this one %q)", ErrOtherVersion, asked[0], protocols)
			}
			return nil, nil
		},
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
	})
	if err := conn.HandshakeContext(ctx); err != nil {
		socket.Close()
		return nil, err
	}
	return conn, nil
}
