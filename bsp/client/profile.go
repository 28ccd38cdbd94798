package client

import (
	"fmt"
	"net"

	"github.com/lockstep-bsp/lockstep/bsp/private/config"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/remote"
)

// Profile says where a cluster is and who is calling it. It is kept in a TOML file:
//
//	masters = ["m1.example.com:7000", "m2.example.com:7000", "m3.example.com:7000"]
//	credential = "analyst.pem"
type Profile struct {
	// Masters holds the addresses to look for the leader at. One live master among them is enough.
	Masters []string `toml:"masters"`
	// Credential is the path of the user's key and certificate. In a file, it starts at the file's folder.
	Credential string `toml:"credential"`
}

// Open returns a client of the cluster that a profile file names. It connects at its first call.
func Open(profile string) (*Client, error) {
	var p Profile
	if err := config.Read(profile, &p); err != nil {
		return nil, fmt.Errorf("cluster profile: %w", err)
	}
	config.Resolve(profile, &p.Credential)
	c, err := p.Open()
	if err != nil {
		return nil, fmt.Errorf("cluster profile %s: %w", profile, err)
	}
	return c, nil
}

// Open returns a client of the profile's cluster. It connects at its first call.
func (p Profile) Open() (*Client, error) {
	if len(p.Masters) == 0 || p.Credential == "" {
		return nil, fmt.Errorf("it needs both %q and %q", "masters", "credential")
	}
	for _, address := range p.Masters {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return nil, fmt.Errorf("masters: %w", err)
		}
	}
	credential, err := creds.Load(p.Credential)
	if err != nil {
		return nil, err
	}
	return (*Client)(remote.Dial(credential, p.Masters)), nil
}
