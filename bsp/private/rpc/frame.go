package rpc

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"sync"
)

// Protocol names this framing and the calls made over it in the TLS handshake.
const Protocol = "lockstep-rpc/1"

// The limits of one message.
const (
	maxBody = 32 << 20
	MaxBulk = 8 << 20
)

type frameKind uint8

const (
	frameRequest frameKind = iota + 1
	frameReply
	frameError
	frameCancel
	framePing
	framePong
)

// A frame is a header (kind, method length, call number, body length, bulk length: 1, 1, 4, 4 and 4
// bytes, little-endian) and then the method, the body and the bulk.
type frame struct {
	kind   frameKind
	call   uint32
	method string
	Message
}

const headerSize = 14

func checkSize(body, bulk int) error {
	if body > maxBody {
		return Errorf(Invalid, "a message of %d bytes is over the limit of %d MiB", body, maxBody>>20)
	}
	if bulk > MaxBulk {
		return Errorf(Invalid, "%d bytes of data in one message are over the limit of %d MiB", bulk, MaxBulk>>20)
	}
	return nil
}

func readFrame(r io.Reader) (frame, error) {
	var h [headerSize]byte
	if _, err := io.ReadFull(r, h[:]); err != nil {
		return frame{}, err
	}
	f := frame{kind: frameKind(h[0]), call: binary.LittleEndian.Uint32(h[2:])}
	method, body, bulk := int(h[1]), int(binary.LittleEndian.Uint32(h[6:])), int(binary.LittleEndian.Uint32(h[10:]))
	if f.kind < frameRequest || f.kind > framePong {
		return f, fmt.Errorf("unknown kind of frame %d", f.kind)
	}
	if err := checkSize(body, bulk); err != nil {
		return f, err
	}
	data := make([]byte, method+body+bulk)
	if _, err := io.ReadFull(r, data); err != nil {
		return frame{}, err
	}
	f.method, f.Body, f.Bulk = string(data[:method]), data[method:method+body], data[method+body:]
	return f, nil
}

// frameWriter lets many goroutines write whole frames to one connection.
type frameWriter struct {
	mu sync.Mutex
	w  *bufio.Writer
}

func (w *frameWriter) write(f frame) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	h := append(w.w.AvailableBuffer(), byte(f.kind), byte(len(f.method)))
	h = binary.LittleEndian.AppendUint32(h, f.call)
	h = binary.LittleEndian.AppendUint32(h, uint32(len(f.Body)))
	h = binary.LittleEndian.AppendUint32(h, uint32(len(f.Bulk)))
	for _, part := range [...][]byte{append(h, f.method...), f.Body, f.Bulk} {
		if _, err := w.w.Write(part); err != nil {
			return err
		}
	}
	return w.w.Flush()
}
