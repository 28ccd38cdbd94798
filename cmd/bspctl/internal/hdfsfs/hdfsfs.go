// Package hdfsfs is the hdfs://NAMENODE/PATH file system. Its files say which hosts hold their blocks.
//
// NAMENODE is HOST:PORT, a nameservice of the Hadoop configuration (HADOOP_CONF_DIR), or empty for the
// configuration's default. The user is HADOOP_USER_NAME, or else the process's own.
package hdfsfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/lockstep-bsp/lockstep/bsp/private/access"
	"github.com/lockstep-bsp/lockstep/bsp/private/draft"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// New returns the file system of hdfs:// URLs. It reads the Hadoop configuration when it is first used.
func New() storage.FS {
	return files{&cluster{conf: sync.OnceValues(hadoopconf.LoadFromEnvironment), patience: 10 * time.Second}}
}

type files struct{ *cluster }

// cluster is what all sessions share.
type cluster struct {
	conf func() (hadoopconf.HadoopConf, error)
	// patience is how long a datanode may be silent at first. A namenode, which costs little to ask again,
	// gets a quarter. Each failure lengthens the wait, so that a node that is only slow gets through.
	patience  time.Duration
	namenodes health[string]
	datanodes health[datanode]
}

// do runs one operation in a session of its own.
func (f files) do(ctx context.Context, op, url string, run func(*session) error) error {
	s, err := f.connect(ctx, url)
	if err != nil {
		return err
	}
	defer s.close()
	return s.failure(op, run(s))
}

func version(info fs.FileInfo) string {
	return fmt.Sprintf("%d-%d-%d", info.Sys().(*hdfs.FileStatus).GetFileId(), info.Size(), info.ModTime().UnixMilli())
}

// describe describes the file or folder at name, with its blocks.
func (s *session) describe(url, name string) (storage.File, error) {
	r, err := s.Open(name)
	if err != nil {
		return storage.File{}, err
	}
	defer r.Close()
	info := r.Stat()
	if info.IsDir() {
		return storage.File{URL: url, Folder: true}, nil
	}
	if err := fetchBlocks(r); err != nil {
		return storage.File{}, err
	}
	return storage.File{URL: url, Size: info.Size(), Version: version(info), Blocks: blocks(r)}, nil
}

func (f files) Stat(ctx context.Context, url string) (file storage.File, err error) {
	err = f.do(ctx, "stat", url, func(s *session) error {
		file, err = s.describe(url, s.path)
		return err
	})
	return file, err
}

func (f files) List(ctx context.Context, url string) (children []storage.File, err error) {
	err = f.do(ctx, "list", url, func(s *session) error {
		infos, err := s.ReadDir(s.path)
		if err != nil {
			return err
		}
		for _, info := range infos {
			if draft.Is(info.Name()) {
				continue
			}
			child := storage.File{URL: storage.Join(url, info.Name()), Size: info.Size(), Folder: info.IsDir()}
			if !child.Folder {
				// A file that cannot be located is listed without a version, and Stat says why.
				if located, err := s.describe(child.URL, path.Join(s.path, info.Name())); err == nil {
					child = located
				} else if threw(err, unreachable) {
					return err
				}
			}
			children = append(children, child)
		}
		return ctx.Err()
	})
	return children, err
}

func (f files) Mkdir(ctx context.Context, url string, perm fs.FileMode) error {
	return f.do(ctx, "mkdir", url, func(s *session) error {
		err := s.Mkdir(s.path, perm.Perm()&^s.umask)
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		info, statErr := s.Stat(s.path)
		if statErr != nil || info.IsDir() {
			return statErr
		}
		return err
	})
}

func (f files) Move(ctx context.Context, from, to string) error {
	source, _ := locate(from)
	target, name := locate(to)
	return f.do(ctx, "move", from, func(s *session) error {
		if source != target {
			return errors.New("the target is on another namenode")
		}
		return s.Rename(s.path, name)
	})
}

// Chmod gives a file or a folder exactly the permissions perm.
func (f files) Chmod(ctx context.Context, url string, perm fs.FileMode) error {
	return f.do(ctx, "set the permissions of", url, func(s *session) error { return s.Chmod(s.path, perm.Perm()) })
}

// CopyAccess serves [storage.CopyAccess].
func (f files) CopyAccess(ctx context.Context, from, to string) error {
	_, name := locate(from)
	return f.do(ctx, "set the permissions of", to, func(s *session) error {
		model, err := s.Stat(name)
		if err != nil {
			return err
		}
		return s.copyAccess(model, s.path)
	})
}

func (s *session) copyAccess(model fs.FileInfo, name string) error {
	mode, owners := model.Mode().Perm(), model.(*hdfs.FileInfo)
	err := s.Chown(name, owners.Owner(), owners.OwnerGroup())
	if threw(err, denied) { // Only the superuser may give a file away.
		err = s.Chown(name, "", owners.OwnerGroup())
	}
	if threw(err, denied) {
		mode = access.ForAnotherGroup(mode)
	} else if err != nil {
		return err
	}
	return s.Chmod(name, mode)
}

func (f files) Remove(ctx context.Context, url string) error {
	return f.do(ctx, "remove", url, func(s *session) error { return s.RemoveAll(s.path) })
}
