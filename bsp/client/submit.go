package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/private/outputspec"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Submit queues a job, once, however often the request has to be repeated.
//
// Relative paths among the inputs and the outputs start at the working folder, and the cluster must see
// the files under the same names, but for those marked with [wire.Upload].
// An output without a format has the one that its name asks for. A name such as
// out.feather, whose format cannot be written, is refused; one that ends in a slash is always a folder.
func (c *Client) Submit(ctx context.Context, spec wire.JobSpec) (wire.JobID, error) {
	spec, err := complete(spec)
	if err == nil {
		err = c.upload(ctx, &spec)
	}
	if err != nil {
		return "", err
	}
	id, err := protocol.Submit.Call(ctx, c.remote(), protocol.SubmitRequest{RequestID: rand.Text(), Spec: spec})
	if outage, ok := errors.AsType[*wire.NoLeaderError](err); ok && outage.Answered {
		err = fmt.Errorf("%w; if it lost its leader just now, the job may yet be accepted, so list the jobs before submitting again", err)
	}
	return id, err
}

// complete settles what only the client can know, and what it would be tedious for a caller to say.
func complete(spec wire.JobSpec) (_ wire.JobSpec, err error) {
	spec.Inputs = slices.Clone(spec.Inputs)
	for i := range spec.Inputs {
		if spec.Stdin != nil && spec.Inputs[i].URL == wire.Stdin || strings.HasPrefix(spec.Inputs[i].URL, wire.Upload) {
			continue
		}
		if spec.Inputs[i].URL, err = storage.Abs(spec.Inputs[i].URL); err != nil {
			return spec, fmt.Errorf("input: %w", err)
		}
	}
	if len(outputspec.Named(&spec)) > 0 {
		spec.Umask = cmp.Or(spec.Umask, umask())
	}
	err = outputspec.Settle(&spec)
	return spec, err
}

// upload stages the inputs that are to be sent, as side files.
func (c *Client) upload(ctx context.Context, spec *wire.JobSpec) error {
	for i, input := range spec.Inputs {
		if path, ok := strings.CutPrefix(input.URL, wire.Upload); ok {
			file, err := c.Stage(ctx, path)
			if err != nil {
				return err
			}
			file.Name = fmt.Sprint("lockstep-input-", i)
			spec.Files, spec.Inputs[i].URL = append(slices.Clip(spec.Files), file), wire.Upload+file.Name
		}
	}
	return nil
}
