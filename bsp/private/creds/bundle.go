package creds

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// bundle is a key with its chain, from its own certificate up to the authority's. It is stored as one
// PEM file, so that a machine or a user needs just one.
type bundle struct {
	key   ed25519.PrivateKey
	chain []*x509.Certificate
}

func parseBundle(data []byte) (bundle, error) {
	pair, err := tls.X509KeyPair(data, data)
	if err != nil {
		return bundle{}, fmt.Errorf("not a Lockstep credential: %w", err)
	}
	key, ok := pair.PrivateKey.(ed25519.PrivateKey)
	if !ok {
		return bundle{}, errors.New("not a Lockstep credential: its key is not Ed25519")
	}
	b := bundle{key: key}
	for _, der := range pair.Certificate {
		cert, err := x509.ParseCertificate(der)
		if err != nil {
			return bundle{}, err
		}
		b.chain = append(b.chain, cert)
	}
	return b, nil
}

// PEM returns the private key and the certificates.
func (b *bundle) PEM() []byte {
	der, err := x509.MarshalPKCS8PrivateKey(b.key)
	if err != nil {
		panic(err) // It fails only for unknown types of key.
	}
	out := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	for _, cert := range b.chain {
		out = append(out, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw})...)
	}
	return out
}

// Save writes the PEM to a file that only its owner can read, replacing any other in one step.
func (b *bundle) Save(path string) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".credential-")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(b.PEM())
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// Expires returns the end of the certificate's life.
func (b *bundle) Expires() time.Time { return b.chain[0].NotAfter }
