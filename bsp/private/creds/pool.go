package creds

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"
)

const (
	// poolSeparator follows the pool in the name of each of its grooms. No name that the authority signs has one.
	poolSeparator = ":"
	// These keep a pool's groom within the length of any other name, on which the size of log entries rests.
	maxPoolName, maxMemberName = 24, 39
)

var notInName = regexp.MustCompile(`^[^A-Za-z0-9]+|[^A-Za-z0-9_-]`)

// NewMember returns a name for a new groom of a pool, which shows an operator the host that it first ran on.
func NewMember(host string) string {
	random := strings.ToLower(rand.Text()[:6])
	host, _, _ = strings.Cut(host, ".")
	// The hosts of a fleet differ in how their names end.
	host = notInName.ReplaceAllString(host[max(0, len(host)+len(random)+1-maxMemberName):], "")
	return strings.TrimPrefix(host+"-"+random, "-")
}

// Join lets the holder of a pool's credential make that of one of its grooms, whose name is POOL:MEMBER.
func (c *Credential) Join(member string) (*Credential, error) {
	b, err := sign(&c.bundle, memberTemplate(Groom, member, c.Expires()))
	if err != nil {
		return nil, err
	}
	groom, err := newCredential(b)
	if err != nil {
		return nil, err
	}
	groom.pool = &c.bundle
	return groom, nil
}

// Pooled reports whether a groom's name is that of a pool's groom.
func Pooled(name string) bool { return strings.Contains(name, poolSeparator) }

// pooledName puts the name that the authority gave the pool before the one that the pool's holder chose, who
// therefore cannot choose that of anyone outside it.
func pooledName(pool, member string) (string, error) {
	if !validName.MatchString(member) || len(member) > maxMemberName {
		return "", fmt.Errorf("%.80q cannot be the name of a pool's groom: use up to %d letters, digits and . _ @ -", member, maxMemberName)
	}
	return pool + poolSeparator + member, nil
}
