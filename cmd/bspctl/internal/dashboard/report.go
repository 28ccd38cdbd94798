package dashboard

import (
	"bytes"
	"context"
	"io"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Report returns a job's page as one file that needs no other. It shows log, after adding what the cluster holds.
func Report(ctx context.Context, c *client.Client, id wire.JobID, log *Log) ([]byte, error) {
	p, err := jobPage(ctx, c, id, log, patience)
	if err != nil {
		return nil, err
	}
	return p.render()
}

// IsReport reports whether a file starts as a report does, of this release or an earlier one.
func IsReport(file io.Reader) bool {
	head, _ := io.ReadAll(io.LimitReader(file, 1<<20)) // One that cannot be read is none.
	return bytes.Contains(head, []byte(" · Lockstep</title>")) && bytes.Contains(head, []byte(">Job report, "))
}
