package bsp

import (
	"bytes"
	"fmt"
	"reflect"
	"sync"

	"github.com/lockstep-bsp/lockstep/bsp/internal/raw"
	"github.com/lockstep-bsp/lockstep/bsp/internal/value"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
)

// coder turns values of T into bytes and back, for queues, aggregators and collectives.
// A value that cannot make the trip fails the task, and the method does not return.
type coder[T any] struct {
	p *Peer
	layout
}

type layout struct {
	shape uint64
	// flat values travel as their own memory.
	flat bool
}

var layouts sync.Map // reflect.Type to layout

func newCoder[T any](p *Peer) coder[T] {
	t := reflect.TypeFor[T]()
	if l, ok := layouts.Load(t); ok {
		return coder[T]{p, l.(layout)}
	}
	shape, err := value.Shape(t)
	c := coder[T]{p, layout{shape, raw.Flat[T]() && t.Size() > 0}}
	c.check(err)
	layouts.Store(t, c.layout)
	return c
}

// encode appends values to b.
func (c coder[T]) encode(b []byte, values ...T) []byte {
	if c.flat {
		return append(b, raw.Bytes(values)...)
	}
	buffer := bytes.NewBuffer(b)
	for i := range values {
		c.check(value.Encode(buffer, &values[i]))
	}
	return buffer.Bytes()
}

// decode returns a value that shares no memory with data.
func (c coder[T]) decode(data []byte) (v T) {
	_, err := value.Decode(data, &v)
	c.check(err)
	return v
}

// view returns the values of a batch, in its own memory if they are flat.
func (c coder[T]) view(data []byte, count int) []T {
	if c.flat {
		return raw.Slice[T](data)
	}
	values := make([]T, count)
	for i := range values {
		var err error
		data, err = value.Decode(data, &values[i])
		c.check(err)
	}
	return values
}

// expect checks that another task used the same type for a queue or an aggregator.
func (c coder[T]) expect(shape uint64, what string) {
	if shape != c.shape {
		c.p.task().Unwind(fmt.Errorf("%s has type %v in task %d, and another type in another task", what, reflect.TypeFor[T](), c.p.Rank()))
	}
}

func (c coder[T]) check(err error) {
	if err != nil {
		c.p.task().Unwind(fmt.Errorf("a value cannot be sent between tasks: %w", err))
	}
}

// port returns the task's queue or aggregator of a name, so that making one twice gives the same.
func port[P any](p *Peer, what string, open func(tag uint64) (P, worker.Port)) P {
	tag := value.Hash(what) | 1 // Tag 0 is the collectives'.
	found, ok := p.task().Port(tag, func() (any, worker.Port) { return open(tag) }).(P)
	if !ok {
		p.task().Unwind(fmt.Errorf("%s was made twice, with different types", what))
	}
	return found
}
