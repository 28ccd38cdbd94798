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

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/storage/internal/draft"
)

// New returns the file system of hdfs:// URLs. It reads the Hadoop configuration when it is first used.
func New() storage.FS { return files{sync.OnceValues(hadoopconf.LoadFromEnvironment)} }

type files struct {
	conf func() (hadoopconf.HadoopConf, error)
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
				}
			}
			children = append(children, child)
		}
		return ctx.Err()
	})
	return children, err
}

func (f files) Mkdir(ctx context.Context, url string, perm fs.FileMode) error {
	return f.do(ctx, "mkdir", url, func(s *session) error { return s.MkdirAll(s.path, perm&^0o022) })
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

// CopyAccess serves [storage.CopyAccess].
func (f files) CopyAccess(ctx context.Context, from, to string) error {
	_, name := locate(from)
	return f.do(ctx, "set the permissions of", to, func(s *session) error {
		model, err := s.Stat(name)
		if err != nil {
			return err
		}
		mode, owners := model.Mode().Perm(), model.(*hdfs.FileInfo)
		// Only the superuser may give a file away.
		if s.Chown(s.path, owners.Owner(), owners.OwnerGroup()) != nil && s.Chown(s.path, s.User(), owners.OwnerGroup()) != nil {
			mode = storage.ForAnotherGroup(mode)
		}
		return s.Chmod(s.path, mode)
	})
}

func (f files) Remove(ctx context.Context, url string) error {
	return f.do(ctx, "remove", url, func(s *session) error { return s.RemoveAll(s.path) })
}
