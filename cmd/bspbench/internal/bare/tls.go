package bare

import (
	"encoding/binary"
	"io"
	"time"
)

// RoundTrip returns the mean seconds, of n tries, to send 8 bytes and get them back.
func (l Lab) RoundTrip(n int) (float64, error) {
	return l.with(1, "echo", func(e end, addresses []string) (float64, error) {
		conn, err := e.dial(addresses[0])
		if err != nil {
			return 0, err
		}
		defer conn.Close()
		message := make([]byte, 8)
		return mean(n, func() error {
			if _, err := conn.Write(message); err != nil {
				return err
			}
			_, err := io.ReadFull(conn, message)
			return err
		})
	})
}

func echo(e end) error {
	conn, err := e.Accept()
	if err == nil {
		_, err = io.Copy(conn, conn)
	}
	return err
}

// block is the size of a stream's writes and reads.
const block = 256 << 10

// Stream returns the bytes per second of sending about size bytes one way, until the last has been read.
func (l Lab) Stream(size int) (float64, error) {
	return l.with(1, "sink", func(e end, addresses []string) (float64, error) {
		conn, err := e.dial(addresses[0])
		if err != nil {
			return 0, err
		}
		defer conn.Close()
		data, blocks, began := make([]byte, block), 1+size/block, time.Now()
		for left := blocks - 1; left >= 0; left-- {
			binary.LittleEndian.PutUint64(data, uint64(left))
			if _, err := conn.Write(data); err != nil {
				return 0, err
			}
		}
		_, err = io.ReadFull(conn, data[:1])
		return float64(blocks*block) / time.Since(began).Seconds(), err
	})
}

// sink reads blocks, each of which says how many follow, and answers the last.
func sink(e end) error {
	conn, err := e.Accept()
	if err != nil {
		return err
	}
	for data := make([]byte, block); ; {
		if _, err := io.ReadFull(conn, data); err != nil {
			return err
		}
		if binary.LittleEndian.Uint64(data) == 0 {
			_, err := conn.Write(data[:1])
			return err
		}
	}
}
