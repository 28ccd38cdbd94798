package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"syscall"

	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

const (
	// maxInlineSplits is the most bytes of splits that go in the log.
	maxInlineSplits = 16 << 10
	// MaxManifestSize leaves room for the rest of an assignment in one message.
	MaxManifestSize = 28 << 20
)

// SaveSplits puts splits in input or, if they are too many for the log, in a manifest that input names.
func (s Store) SaveSplits(ctx context.Context, id wire.JobID, splits []storage.Split, input *state.Input) error {
	manifest, err := pack.Marshal(splits)
	switch {
	case err != nil:
		return err
	case len(manifest) <= maxInlineSplits:
		input.Splits = splits
		return nil
	case len(manifest) > MaxManifestSize:
		return fmt.Errorf("the names of the input files take %d MiB, over the limit of %d (%w); join them into fewer files",
			len(manifest)>>20, MaxManifestSize>>20, syscall.EFBIG)
	}
	input.Manifest, input.ManifestSize = digest(manifest), len(manifest)
	if err = s.mkdir(ctx, s.JobFolder(id)); err == nil {
		err = storage.WriteFile(ctx, s.Files, s.manifest(id, input), manifest)
	}
	if err != nil {
		return fmt.Errorf("the cluster's store: %w", err)
	}
	return nil
}

// Splits returns the split of each of a job's tasks.
func (s Store) Splits(ctx context.Context, job *state.Job) (splits []storage.Split, err error) {
	switch input := job.Input; {
	case len(input.Splits) > 0:
		return input.Splits, nil
	case input.Manifest == "":
		return make([]storage.Split, input.Tasks), nil
	}
	url := s.manifest(job.ID, job.Input)
	manifest, err := storage.ReadFile(ctx, s.Files, url)
	if err != nil {
		return nil, fmt.Errorf("reading the job's splits: %w", err)
	}
	if digest(manifest) != job.Input.Manifest {
		return nil, fmt.Errorf("%s, which lists the job's splits, is damaged", url)
	}
	err = pack.Unmarshal(manifest, &splits)
	return splits, err
}

// manifest has the digest in its name, so that a deposed leader's cannot replace the one that was logged.
func (s Store) manifest(id wire.JobID, input *state.Input) string {
	return storage.Join(s.JobFolder(id), "splits-"+input.Manifest)
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
