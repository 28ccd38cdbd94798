package rpc

import (
	"bufio"
	"bytes"
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
)

// The caller's pings wait behind its request, so the server must speak unasked or be taken for frozen.
func TestAServerShowsLifeWhileARequestCrawlsIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var request bytes.Buffer
		out := frameWriter{w: bufio.NewWriter(&request)}
		if err := out.write(frame{kind: frameRequest, call: 1, Message: Message{Bulk: make([]byte, 1<<20)}}); err != nil {
			t.Fatal(err)
		}
		near, far := net.Pipe()
		defer near.Close()
		go NewMux().ServeConn(t.Context(), far, creds.Identity{})
		go func() {
			for record := range slices.Chunk(request.Bytes(), 16<<10) {
				time.Sleep(125 * time.Millisecond) // 1 Mbit/s
				if _, err := near.Write(record); err != nil {
					t.Error(err)
				}
			}
		}()
		for answered := false; !answered; {
			began := time.Now()
			f, err := readFrame(near)
			if silence := time.Since(began); err != nil || silence > leaderPatience/2 {
				t.Fatalf("the server was silent for %v: %v", silence, err)
			}
			answered = f.kind != framePong
		}
	})
}
