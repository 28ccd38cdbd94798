package hdfsfs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

// maxRewrites is how often one block is written again. It lets each of three datanodes be left out in turn.
const maxRewrites = 4

// stream writes a new file, and outlives the datanodes that it writes to.
//
// The client cannot mend a broken pipeline. So the stream keeps a copy of the open block, and after a failure
// drops that block from the file and writes it to other datanodes.
type stream struct {
	*session
	name      string
	file      *hdfs.FileWriter
	blockSize int64
	written   int64
	rewrites  int
	block     spool
}

// newStream creates a file that only its owner may use.
func (s *session) newStream(name string) (*stream, error) {
	defaults, err := s.ServerDefaults()
	if err != nil {
		return nil, err
	}
	file, err := s.CreateFile(name, defaults.Replication, defaults.BlockSize, 0o600)
	return &stream{session: s, name: name, file: file, blockSize: defaults.BlockSize}, err
}

func (s *stream) Write(p []byte) (n int, err error) {
	for n < len(p) {
		offset := s.written % s.blockSize
		piece := p[n:min(int64(len(p)), int64(n)+s.blockSize-offset)]
		if err := s.insist(func() error { _, err := s.file.Write(piece); return err }); err != nil {
			return n, err
		}
		if offset == 0 { // The client ends a block only when it begins the next.
			s.block.size, s.rewrites = 0, 0
		}
		s.block.add(piece)
		s.written += int64(len(piece))
		n += len(piece)
	}
	return n, nil
}

// complete gets the last block onto the datanodes' disks, and waits until the namenode has heard of it.
func (s *stream) complete() error {
	return s.insist(func() error {
		if err := s.file.Sync(); err != nil {
			return err
		}
		return s.await(func() (bool, error) {
			if err := s.file.Close(); !hdfs.IsErrReplicating(err) {
				return true, err
			}
			return false, nil
		})
	})
}

// insist repeats a step on other datanodes for as long as it is they that fail.
func (s *stream) insist(step func() error) error {
	err := step()
	for ; hdfs.IsErrWritePipelineFailed(err) && s.rewrites < maxRewrites && s.ctx.Err() == nil; s.rewrites++ {
		s.blame()
		s.wait = min(2*s.wait, maxDatanodeWait) // They may just be slow.
		if err = s.rewrite(); err == nil {
			err = step()
		}
	}
	return err
}

// rewrite drops the open block, and brings the file back to the length that was written.
func (s *stream) rewrite() error {
	if err := s.file.Abandon(); err != nil {
		return err
	}
	// The abandoned writer cannot close the file, and only a closed file can be appended to.
	if err := s.await(func() (bool, error) { return s.RecoverLease(s.name) }); err != nil {
		return err
	}
	info, err := s.Stat(s.name)
	if err != nil {
		return err
	}
	file, err := s.Append(s.name)
	if err != nil {
		return err
	}
	s.file = file
	switch s.written - info.Size() {
	case 0:
		return nil
	case s.block.size:
		return s.block.replay(file)
	}
	return fmt.Errorf("after a datanode failed the file has %d of its %d bytes", info.Size(), s.written)
}

// await polls until the datanodes have reported the file's blocks to the namenode.
func (s *stream) await(closed func() (bool, error)) error {
	deadline := time.Now().Add(failoverTime)
	for pause := time.Millisecond; time.Now().Before(deadline); pause = min(2*pause, time.Second) {
		if done, err := closed(); done || err != nil {
			return err
		}
		if err := sleep(s.ctx, pause); err != nil {
			return err
		}
	}
	return errors.New("the datanodes have not reported its last block to the namenode")
}

// spool is a block's bytes in a local file without a name: in memory, each open file would hold 128 MiB.
// Its failure matters only if the bytes are needed.
type spool struct {
	file *os.File
	size int64
	err  error
}

func (s *spool) add(p []byte) {
	if s.file == nil && s.err == nil {
		if s.file, s.err = os.CreateTemp("", "lockstep-block-"); s.err == nil {
			s.err = os.Remove(s.file.Name())
		}
	}
	if s.err == nil {
		_, s.err = s.file.WriteAt(p, s.size)
	}
	s.size += int64(len(p))
}

func (s *spool) replay(w io.Writer) error {
	if s.err != nil {
		return fmt.Errorf("a datanode failed, and TMPDIR could not keep the block to write it again: %w", s.err)
	}
	_, err := io.CopyN(w, io.NewSectionReader(s.file, 0, s.size), s.size)
	return err
}

func (s *spool) close() {
	if s.file != nil {
		s.file.Close()
	}
}
