package hdfsfs

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// Hadoop's RPC sends frames: a length, then protobuf messages, each after a length of its own. These are the
// fields that a relay needs, from RpcHeader.proto, ProtobufRpcEngine.proto, ClientNamenodeProtocol.proto and hdfs.proto.
const (
	requestCallID, requestMethod = 3, 1

	replyCallID, replyStatus, replyException, replyMessage = 1, 2, 4, 5
	statusError, statusFatal                               = 1, 2

	addBlockExcluded, addBlockLocated, locatedDatanodes = 4, 1, 3
	datanodeID, datanodeRack                            = 1, 8
	datanodeIP, datanodeHostName, datanodePort          = 1, 2, 4
)

const (
	// preambleSize is that of "hrpc" and the three bytes after it, which open a connection.
	preambleSize = 7
	// maxFrame is the default of ipc.maximum.response.length.
	maxFrame = 128 << 20
)

var errNotRPC = errors.New("it does not speak Hadoop's RPC; give the port of dfs.namenode.rpc-address")

// A request is a frame of a header, a method and its arguments. A reply is a header and, on success, the result.
type frame []message

func readFrame(r io.Reader) (f frame, err error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size == 0 || size > maxFrame {
		return nil, errNotRPC
	}
	rest := make([]byte, size)
	if _, err := io.ReadFull(r, rest); err != nil {
		return nil, err
	}
	for len(rest) > 0 {
		m, n := protowire.ConsumeBytes(rest)
		if n < 0 {
			return nil, errNotRPC
		}
		f, rest = append(f, m), rest[n:]
	}
	return f, nil
}

func (f frame) encode() []byte {
	data := make([]byte, 4)
	for _, m := range f {
		data = protowire.AppendBytes(data, m)
	}
	binary.BigEndian.PutUint32(data, uint32(len(data)-4))
	return data
}

// message is an encoded protobuf message. The client's generated types are internal to it.
type message []byte

// all returns the values of a field: the content of a string or a message, or the bytes of a number.
func (m message) all(field protowire.Number) (values []message) {
	for {
		number, kind, size := protowire.ConsumeField(m)
		if size < 0 {
			return values
		}
		if number == field {
			value := m[protowire.SizeTag(number):size]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			values = append(values, value)
		}
		m = m[size:]
	}
}

func (m message) get(field protowire.Number) message {
	if values := m.all(field); len(values) > 0 {
		return values[0]
	}
	return nil
}

func (m message) number(field protowire.Number) uint64 {
	n, _ := protowire.ConsumeVarint(m.get(field))
	return n
}

func (m message) with(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(slices.Clip(m), field, protowire.BytesType), value)
}

func (m message) withNumber(field protowire.Number, n uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(slices.Clip(m), field, protowire.VarintType), n)
}

// exception is a call's failure: a Java class, and a message without its stack trace.
type exception struct{ class, text string }

func (e exception) Error() string { return e.text }

func (e exception) is(names ...string) bool {
	return slices.Contains(names, e.class[strings.LastIndex(e.class, ".")+1:])
}

func thrown(reply frame) (e exception, failed bool) {
	text, _, _ := strings.Cut(string(reply[0].get(replyMessage)), "\n")
	return exception{string(reply[0].get(replyException)), text}, reply[0].number(replyStatus) != 0
}

func (e exception) replyTo(request frame) frame {
	id := protowire.DecodeZigZag(request[0].number(requestCallID))
	header := message{}.withNumber(replyCallID, uint64(id)).withNumber(replyStatus, statusError)
	return frame{header.with(replyException, []byte(e.class)).with(replyMessage, []byte(e.text))}
}
