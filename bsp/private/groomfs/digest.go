package groomfs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

const (
	// settling is how old a file's last change must be before its digest is remembered. File times are coarse,
	// so a younger file could change again and keep its stamp.
	settling      = 2 * time.Second
	maxRemembered = 1 << 16
)

// digests remembers digests by stamp. A stamp names one state of one file on this machine, so a groom's
// server and its client can share them.
var digests = struct {
	sync.Mutex
	byStamp map[string]string
}{byStamp: map[string]string{}}

// stamp describes an open file, all but its digest, and says when it last changed.
func stamp(f *os.File) (entry, time.Time, error) {
	var s unix.Stat_t
	if err := unix.Fstat(int(f.Fd()), &s); err != nil {
		return entry{}, time.Time{}, err
	}
	return entry{Size: s.Size, Stamp: fmt.Sprint(s.Dev, s.Ino, s.Size, s.Mtim.Nano(), s.Ctim.Nano())}, time.Unix(s.Ctim.Unix()), nil
}

func checkStamp(f *os.File, want string) error {
	now, _, err := stamp(f)
	if err == nil && now.Stamp != want {
		return storage.ErrChanged
	}
	return err
}

// identify describes an open file, reading all of it unless its digest is known.
func identify(ctx context.Context, f *os.File) (found entry, err error) {
	for range 3 { // a rename while it is read changes the stamp too
		if found, err = identifyOnce(ctx, f); !errors.Is(err, storage.ErrChanged) {
			return found, err
		}
	}
	return entry{}, errors.New("the file is still being written")
}

func identifyOnce(ctx context.Context, f *os.File) (entry, error) {
	found, changed, err := stamp(f)
	if err != nil {
		return entry{}, err
	}
	digests.Lock()
	found.Digest = digests.byStamp[found.Stamp]
	digests.Unlock()
	if found.Digest != "" {
		return found, nil
	}
	settled := time.Since(changed) > settling
	sum := sha256.New()
	for offset := int64(0); offset < found.Size; offset += chunkSize {
		if _, err := io.Copy(sum, io.NewSectionReader(f, offset, chunkSize)); err != nil || ctx.Err() != nil {
			return entry{}, errors.Join(err, ctx.Err())
		}
	}
	if err := checkStamp(f, found.Stamp); err != nil {
		return entry{}, err
	}
	found.Digest = digestOf(sum)
	if settled {
		digests.Lock()
		defer digests.Unlock()
		if len(digests.byStamp) == maxRemembered {
			clear(digests.byStamp)
		}
		digests.byStamp[found.Stamp] = found.Digest
	}
	return found, nil
}

func digestOf(sum hash.Hash) string { return hex.EncodeToString(sum.Sum(nil)[:16]) }
