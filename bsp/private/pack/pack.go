// Package pack is msgpack as Lockstep uses it everywhere: canonical, so that equal values give equal
// bytes, and bounded in depth. Decode into typed, fresh values, and keep bulk data out of it.
//
// It is not for users, and may change in any release.
package pack

import (
	"sync"

	"github.com/hashicorp/go-msgpack/v2/codec"
)

// maxDepth is the deepest nesting that decodes.
const maxDepth = 32

var handle = func() *codec.MsgpackHandle {
	h := &codec.MsgpackHandle{WriteExt: true}
	h.Canonical = true
	h.MaxDepth = maxDepth
	// By default json tags count too, and `json:"-"` would drop a field from a message or a snapshot.
	h.TypeInfos = codec.NewTypeInfos([]string{"codec"})
	return h
}()

// A coder builds tables on first use that cost more than coding a small message does.
var (
	encoders = sync.Pool{New: func() any { return codec.NewEncoderBytes(new([]byte), handle) }}
	decoders = sync.Pool{New: func() any { return codec.NewDecoderBytes([]byte{}, handle) }}
)

// Marshal encodes v.
func Marshal(v any) ([]byte, error) {
	var out []byte
	e := encoders.Get().(*codec.Encoder)
	e.ResetBytes(&out)
	if err := e.Encode(v); err != nil {
		return nil, err
	}
	encoders.Put(e)
	return out, nil
}

// Unmarshal decodes data into the value that v points to.
func Unmarshal(data []byte, v any) error {
	if data == nil {
		data = []byte{} // ResetBytes ignores nil, and would read the previous input again.
	}
	d := decoders.Get().(*codec.Decoder)
	d.ResetBytes(data)
	if err := d.Decode(v); err != nil {
		return err
	}
	decoders.Put(d)
	return nil
}
