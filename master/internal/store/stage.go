package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

const (
	// maxUploads bounds the files that one user can have open in the store.
	maxUploads = 32
	// uploadPatience is how long an upload may pause before another may take its place.
	uploadPatience = time.Minute
)

// Stage takes in artifacts, and knows which are wanted, for one term of one leader.
type Stage struct {
	Store
	life context.Context
	term uint64
	// removing keeps the sweep from removing an artifact just after a client was told that it is there.
	removing sync.RWMutex

	mu      sync.Mutex
	wanted  map[string]time.Time
	uploads map[uploadKey]*upload
}

// Each user has uploads of their own, so that nobody's bad bytes can spoil another's.
type uploadKey struct{ user, digest string }

type upload struct {
	// used is guarded by the stage's lock, and the rest by mu.
	used time.Time

	mu     sync.Mutex
	url    string
	writer storage.Writer
	hash   hash.Hash
	next   int64
	closed bool
}

// NewStage returns a stage whose uploads end with life.
func NewStage(life context.Context, s Store, term uint64) *Stage {
	return &Stage{Store: s, life: life, term: term, wanted: map[string]time.Time{}, uploads: map[uploadKey]*upload{}}
}

var validDigest = regexp.MustCompile(`^[0-9a-f]{64}$`)

// CheckArtifact refuses an artifact that is too large, or whose name or digest could lead out of a folder.
func CheckArtifact(a wire.Artifact, limit int64) error {
	switch {
	case a.Name == "" || a.Name == "." || a.Name == ".." || len(a.Name) > 255 || strings.ContainsAny(a.Name, "/\x00"):
		return rpc.Errorf(rpc.Invalid, "%.300q is not the name of a file without a folder", a.Name)
	case !validDigest.MatchString(a.Digest):
		return rpc.Errorf(rpc.Invalid, "the digest of %s is not a SHA-256 in lower-case hexadecimal", a.Name)
	case a.Size < 0 || a.Size > limit:
		return rpc.Errorf(rpc.Invalid, "%s has %d bytes, over the limit of %s", a.Name, a.Size, humanize.IBytes(uint64(limit)))
	}
	return nil
}

// ArtifactURL returns where the store keeps an artifact.
func (s Store) ArtifactURL(a wire.Artifact) string { return storage.Join(s.ArtifactFolder(), a.Digest) }

// Holds reports whether the store has an artifact. If so, it keeps it for a while.
func (s *Stage) Holds(ctx context.Context, a wire.Artifact) (bool, error) {
	s.removing.RLock()
	defer s.removing.RUnlock()
	file, err := s.Files.Stat(ctx, s.ArtifactURL(a))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("the cluster's store: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wanted[a.Digest] = time.Now()
	return file.Size == a.Size, nil
}

// Put serves [protocol.Stage].
func (s *Stage) Put(ctx context.Context, user string, r protocol.StageRequest) (protocol.StageReply, error) {
	if err := CheckArtifact(r.Artifact, wire.MaxStdinSize); err != nil {
		return protocol.StageReply{}, err
	}
	if held, err := s.Holds(ctx, r.Artifact); held || err != nil {
		return protocol.StageReply{Done: held, Next: r.Artifact.Size}, err
	}
	key := uploadKey{user, r.Artifact.Digest}
	u, err := s.upload(key)
	if err != nil {
		return protocol.StageReply{}, err
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.closed {
		return protocol.StageReply{}, nil // Another request has just ended it. The next one finds out how.
	}
	if r.Offset == u.next {
		err = s.write(u, r)
	}
	done := err == nil && u.next == r.Artifact.Size
	if done {
		err = s.finish(u, r.Artifact)
	}
	if done || err != nil {
		s.drop(key, u)
	}
	return protocol.StageReply{Done: done, Next: u.next}, err
}

func (s *Stage) upload(key uploadKey) (*upload, error) {
	s.abandon(uploadPatience)
	s.mu.Lock()
	defer s.mu.Unlock()
	u := s.uploads[key]
	if u == nil {
		open := 0
		for other := range s.uploads {
			if other.user == key.user {
				open++
			}
		}
		if open >= maxUploads {
			return nil, rpc.Errorf(rpc.Failed, "user %s is at the limit of %d uploads at once", key.user, maxUploads)
		}
		u = &upload{hash: sha256.New(), url: storage.Join(s.uploadFolder(), strconv.FormatUint(s.term, 10), rand.Text())}
		s.uploads[key] = u
	}
	u.used = time.Now()
	return u, nil
}

func (s *Stage) write(u *upload, r protocol.StageRequest) (err error) {
	if u.next+int64(len(r.Data)) > r.Artifact.Size {
		return rpc.Errorf(rpc.Invalid, "%s is longer than the %d bytes declared", r.Artifact.Name, r.Artifact.Size)
	}
	if u.writer == nil {
		if err = s.mkdir(s.life, storage.Dir(u.url)); err == nil {
			u.writer, err = s.Files.Create(s.life, u.url)
		}
	}
	if err == nil {
		_, err = u.writer.Write(r.Data)
	}
	if err != nil {
		return fmt.Errorf("the cluster's store: %w", err)
	}
	u.hash.Write(r.Data)
	u.next += int64(len(r.Data))
	return nil
}

func (s *Stage) finish(u *upload, a wire.Artifact) error {
	if u.writer == nil || hex.EncodeToString(u.hash.Sum(nil)) != a.Digest {
		return rpc.Errorf(rpc.Invalid, "%s does not match its digest; did it change while it was being sent?", a.Name)
	}
	err := errors.Join(u.writer.Commit(), s.mkdir(s.life, s.ArtifactFolder()))
	if err == nil {
		err = s.Files.Move(s.life, u.url, s.ArtifactURL(a))
	}
	if err != nil {
		return errors.Join(fmt.Errorf("the cluster's store: %w", err), s.Files.Remove(s.life, u.url))
	}
	return nil
}

// drop ends an upload whose lock is held.
func (s *Stage) drop(key uploadKey, u *upload) {
	if u.closed = true; u.writer != nil {
		u.writer.Abort()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.uploads[key] == u {
		delete(s.uploads, key)
	}
}

// abandon ends the uploads that have been idle for some time.
func (s *Stage) abandon(idle time.Duration) {
	s.mu.Lock()
	stale := maps.Clone(s.uploads)
	maps.DeleteFunc(stale, func(_ uploadKey, u *upload) bool { return time.Since(u.used) < idle })
	s.mu.Unlock()
	for key, u := range stale {
		u.mu.Lock()
		s.drop(key, u)
		u.mu.Unlock()
	}
}

// Close ends all uploads.
func (s *Stage) Close() { s.abandon(0) }

func (s *Stage) uploadFolder() string { return storage.Join(s.Root, "uploads") }

// sweepUploads removes whole folders of earlier terms, since a listing leaves out unfinished files.
func (s *Stage) sweepUploads(ctx context.Context) error {
	s.abandon(uploadPatience)
	return s.removeIf(ctx, s.uploadFolder(), func(name string) bool {
		term, err := strconv.ParseUint(name, 10, 64)
		return err == nil && term < s.term
	})
}
