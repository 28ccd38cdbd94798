// Package authority keeps a cluster's certificate authority in a file, and beside it a record of what it has
// issued. The record gives the serial by which to revoke a credential whose file is lost.
package authority

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
)

const recordVersion = 1

// Issued describes one certificate. The record holds one a line, as JSON.
type Issued struct {
	Version int        `json:"version"`
	Role    creds.Role `json:"role"`
	Name    string     `json:"name"`
	Serial  string     `json:"serial"`
	Expires time.Time  `json:"expires"`
}

// File is the path of an authority.
type File string

func (f File) record() string { return string(f) + ".issued" }

// Create makes a new authority. It never replaces a file.
func (f File) Create() error {
	if _, err := os.Lstat(string(f)); err == nil {
		return fmt.Errorf("%s already exists, and a new authority would make a new cluster; choose another name", f)
	}
	a, err := creds.NewAuthority()
	if err != nil {
		return err
	}
	return a.Save(string(f))
}

func (f File) load() (*creds.Authority, error) {
	a, err := creds.LoadAuthority(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no authority %s; name it with --authority, or make one with bspctl cert authority", f)
	}
	return a, err
}

// Issue writes a new credential to path, once it is on record.
func (f File) Issue(role creds.Role, name string, life time.Duration, path string) (Issued, error) {
	a, err := f.load()
	if err != nil {
		return Issued{}, err
	}
	credential, err := a.Issue(role, name, life)
	if err != nil {
		return Issued{}, err
	}
	issued := Issued{recordVersion, role, name, credential.Serial, credential.Expires()}
	record, err := os.OpenFile(f.record(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return issued, err
	}
	if err := errors.Join(json.NewEncoder(record).Encode(issued), record.Sync(), record.Close()); err != nil {
		return issued, err
	}
	return issued, credential.Save(path)
}

// Renew replaces the credential at path, expired or not, with a new key and certificate for the same holder.
// It returns the serial of the old one too.
func (f File) Renew(path string, life time.Duration) (issued Issued, oldSerial string, err error) {
	old, err := os.ReadFile(path)
	if err != nil {
		return issued, "", err
	}
	holder, err := creds.Describe(old)
	if err != nil {
		return issued, "", fmt.Errorf("%s: %w", path, err)
	}
	// The file may be another cluster's, and its holder could have written any name or role into it.
	known, err := f.List()
	if err != nil {
		return issued, "", err
	}
	for _, k := range known {
		if k.Serial == holder.Serial && k.Role == holder.Role && k.Name == holder.Name {
			issued, err = f.Issue(holder.Role, holder.Name, life, path)
			return issued, holder.Serial, err
		}
	}
	return issued, "", fmt.Errorf("%s has no record of the certificate in %s; make a new one with bspctl cert issue", f.record(), path)
}

// List returns what the authority has issued, oldest first.
func (f File) List() ([]Issued, error) {
	text, err := os.ReadFile(f.record())
	if errors.Is(err, fs.ErrNotExist) {
		_, err = f.load()
	}
	if err != nil {
		return nil, err
	}
	all := []Issued{}
	for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.More(); {
		var issued Issued
		if err := decoder.Decode(&issued); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", f.record(), len(all)+1, err)
		}
		if issued.Version != recordVersion {
			return nil, fmt.Errorf("%s:%d: format version %d, but this bspctl reads %d", f.record(), len(all)+1, issued.Version, recordVersion)
		}
		all = append(all, issued)
	}
	return all, nil
}
