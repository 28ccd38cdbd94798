package hdfsfs

import (
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"
)

// datanode is one as a namenode names it: id is its encoded DatanodeIDProto.
type datanode struct{ address, id, rack string }

// placement is what one writer knows of its datanodes.
type placement struct {
	// pipeline holds the last block that was added.
	pipeline []datanode
	// suspects have been blamed for a failure that no probe explained. The last of them is avoided.
	suspects []datanode
}

func (p *placement) avoided() []datanode { return p.suspects[max(0, len(p.suspects)-1):] }

// addBlock asks for a block that avoids the datanodes that have failed, which the client has no way to do.
func (s *session) addBlock(request frame, call func(frame) frame) frame {
	down := s.datanodes.down()
	for _, node := range down {
		s.chores.Go(func() {
			if s.probe(node, s.patience) == nil {
				s.datanodes.note(node, nil)
			}
		})
	}
	avoided := slices.Concat(down, s.avoided())
	choosy := slices.Clone(request)
	for _, node := range avoided {
		choosy[2] = choosy[2].with(addBlockExcluded, message{}.with(datanodeID, []byte(node.id)).with(datanodeRack, []byte(node.rack)))
	}
	reply := call(choosy)
	if e, failed := thrown(reply); failed && len(avoided) > 0 && e.is("IOException") {
		reply = call(request) // No other datanode is left, and these may be back.
	}
	if len(reply) > 1 {
		s.pipeline = nil
		for _, info := range reply[1].get(addBlockLocated).all(locatedDatanodes) {
			id := info.get(datanodeID)
			host := id.get(datanodeIP)
			if s.byHostName {
				host = id.get(datanodeHostName)
			}
			address := net.JoinHostPort(string(host), fmt.Sprint(id.number(datanodePort)))
			s.pipeline = append(s.pipeline, datanode{address, string(id), string(info.get(datanodeRack))})
		}
	}
	return reply
}

// blame finds out which datanode broke the pipeline. The error cannot tell: when the last one is frozen, all
// that the client sees is that the first is silent.
func (s *session) blame() {
	failures := make([]error, len(s.pipeline))
	var probes sync.WaitGroup
	for i, node := range s.pipeline {
		probes.Go(func() {
			if failures[i] = s.probe(node, s.wait/4); s.ctx.Err() == nil {
				s.datanodes.note(node, failures[i])
			}
		})
	}
	probes.Wait()
	if errors.Join(failures...) == nil {
		s.suspectNext()
	}
}

// suspectNext leaves out each datanode in turn, since one with a bad disk or link still answers a probe.
func (p *placement) suspectNext() {
	if i := slices.IndexFunc(p.pipeline, func(node datanode) bool { return !slices.Contains(p.suspects, node) }); i >= 0 {
		p.suspects = append(p.suspects, p.pipeline[i])
	} else {
		p.suspects = nil
	}
}

// probe connects and hangs up. The kernel accepts for a frozen datanode, but only a live one hangs up in return.
func (s *session) probe(node datanode, wait time.Duration) error {
	conn, err := dial(s.ctx, node.address, wait)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.CloseWrite(); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, timeoutConn{conn, wait})
	return err
}
