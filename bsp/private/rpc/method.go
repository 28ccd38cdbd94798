// Package rpc carries typed calls between the members of a cluster: msgpack in capped frames, many calls
// at once on one connection, and mutual TLS on every network.
//
// It is not for users, and may change in any release.
package rpc

import (
	"context"
	"fmt"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/pack"
)

// Caller is anything that calls can be sent to: a [Conn], a [Leader], or a [Mux] in this process.
type Caller interface {
	Call(ctx context.Context, method string, request Message) (Message, error)
}

// Message is an encoded request or reply.
type Message struct {
	Body []byte
	Bulk []byte
}

// Bulk is embedded in a request or a reply to carry up to [MaxBulk] bytes outside msgpack.
// A handler must not keep a request's Data after it returns.
type Bulk struct {
	Data []byte `codec:"-"`
}

func (b *Bulk) bulk() *[]byte { return &b.Data }

type bulky interface{ bulk() *[]byte }

// None is an empty request or reply.
type None struct{}

// Method declares a call once, for both its callers and its handler.
type Method[Request, Reply any] struct {
	Name string
	// Roles lists who may call it.
	Roles []creds.Role
}

// NewMethod declares a method that the given roles may call.
func NewMethod[Request, Reply any](name string, roles ...creds.Role) Method[Request, Reply] {
	return Method[Request, Reply]{name, roles}
}

// Call sends a request and waits for the reply. An error from the handler comes back as an [*Error].
func (m Method[Request, Reply]) Call(ctx context.Context, to Caller, request Request) (reply Reply, err error) {
	message, err := encode(&request)
	if err != nil {
		return reply, err
	}
	if message, err = to.Call(ctx, m.Name, message); err != nil {
		return reply, err
	}
	err = decode(message, &reply)
	return reply, err
}

// Handle serves the method on mux. The handler's context ends when the caller gives up, and
// [From] finds the caller in it. Register every method before serving.
func (m Method[Request, Reply]) Handle(mux *Mux, handler func(context.Context, Request) (Reply, error)) {
	mux.routes[m.Name] = route{m.Roles, func(ctx context.Context, message Message) (Message, error) {
		var request Request
		if err := decode(message, &request); err != nil {
			return Message{}, Errorf(Invalid, "%s: %v", m.Name, err)
		}
		reply, err := handler(ctx, request)
		if err != nil {
			return Message{}, err
		}
		return encode(&reply)
	}}
}

func encode(v any) (m Message, err error) {
	if m.Body, err = pack.Marshal(v); err != nil {
		return m, fmt.Errorf("encoding %T: %w", v, err)
	}
	if b, ok := v.(bulky); ok {
		m.Bulk = *b.bulk()
	}
	return m, checkSize(len(m.Body), len(m.Bulk))
}

func decode(m Message, v any) error {
	if err := pack.Unmarshal(m.Body, v); err != nil {
		return fmt.Errorf("decoding %T: %w", v, err)
	}
	if b, ok := v.(bulky); ok {
		*b.bulk() = m.Bulk
	}
	return nil
}
