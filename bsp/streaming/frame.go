package streaming

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/lockstep-bsp/lockstep/bsp/internal/record"
)

const (
	// version is that of the protocol. New fields and operations do not change it.
	version = 1
	// maxHeader bounds the line that starts a frame, and maxBody the bytes that follow it.
	maxHeader = 64 << 10
	maxBody   = 1 << 30
)

// request is a frame from the child. Each operation uses a few of the fields.
type request struct {
	Op      string `json:"op"`
	Bytes   int    `json:"bytes"`
	Version int    `json:"version"`
	Digests bool   `json:"digests"`
	Reads   bool   `json:"reads"`
	Name    string `json:"name"`
	To      int    `json:"to"`
	Count   int64  `json:"count"`
	Halt    bool   `json:"halt"`
	Restart bool   `json:"restart"`
	Line    int    `json:"line"`
	Stack   string `json:"stack"`
	body    []byte
}

// fields are those of a frame to the child, besides "op" and "bytes".
type fields map[string]any

// errProtocol marks what a child should not have sent.
var errProtocol = errors.New("the program broke the streaming protocol")

func violation(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errProtocol, fmt.Sprintf(format, args...))
}

// readFrame needs a buffer of maxHeader bytes.
func readFrame(from *bufio.Reader) (r request, err error) {
	header, err := from.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		return r, violation("a header is longer than the limit of %d KiB", maxHeader>>10)
	} else if err != nil {
		return r, err
	}
	if err := json.Unmarshal(header, &r); err != nil {
		return r, violation("%s is not a header: %v", record.Quote(header), err)
	}
	if r.Bytes < 0 || r.Bytes > maxBody {
		return r, violation("%s has a body of %d bytes, and the limit is %d GiB", record.Quote(r.Op), r.Bytes, maxBody>>30)
	}
	r.body = make([]byte, r.Bytes)
	_, err = io.ReadFull(from, r.body)
	return r, err
}

// writeFrame leaves its errors for the writer's Flush to report.
func writeFrame(to *bufio.Writer, op string, f fields, body []byte) {
	if f == nil {
		f = fields{}
	}
	f["op"], f["bytes"] = op, len(body)
	_ = json.NewEncoder(to).Encode(f) // It ends the line.
	_, _ = to.Write(body)
}
