package hdfsfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// maxDatanodeWait is the longest that a datanode may be silent, as in Hadoop's client.
const maxDatanodeWait = time.Minute

// session is a client for one operation or one open file. The client takes no context and is not safe to
// share, so each has its own, whose sockets close when its context ends.
type session struct {
	*hdfs.Client
	*cluster
	placement
	ctx       context.Context
	end       context.CancelFunc
	chores    sync.WaitGroup
	url, path string

	user       string
	umask      fs.FileMode
	byHostName bool
	// wait is how long a datanode may be silent on the next connection.
	wait time.Duration
}

// locate splits a URL into its namenode or nameservice, which is empty for the default one, and its path.
func locate(url string) (authority, name string) {
	authority, name, _ = strings.Cut(storage.Path(url), "/")
	return authority, path.Join("/", name)
}

func (f files) connect(ctx context.Context, url string) (*session, error) {
	s := &session{cluster: f.cluster, url: url, wait: f.patience}
	s.ctx, s.end = context.WithCancel(ctx)
	if err := s.start(); err != nil {
		defer s.end()
		return nil, s.failure("reach", err)
	}
	return s, nil
}

func (s *session) start() error {
	conf, err := s.conf()
	if err != nil {
		return fmt.Errorf("the Hadoop configuration: %w", err)
	}
	var authority string
	authority, s.path = locate(s.url)
	options, err := clientOptions(conf, authority)
	if err != nil {
		return err
	}
	if s.umask, err = umask(conf); err != nil {
		return err
	}
	s.user, s.byHostName = options.User, options.UseDatanodeHostname
	// There is one relay for good: the client dials again if it renews its lease just after it was closed.
	near, far := net.Pipe()
	s.chores.Go(func() { (&relay{session: s, addresses: options.Addresses}).serve(far) })
	options.NamenodeDialFunc = func(context.Context, string, string) (net.Conn, error) { return near, nil }
	options.DatanodeDialFunc = func(_ context.Context, _, address string) (net.Conn, error) {
		conn, err := dial(s.ctx, address, s.wait)
		if err != nil {
			return nil, err
		}
		return timeoutConn{conn, s.wait}, nil
	}
	if s.Client, err = hdfs.NewClient(options); err != nil {
		near.Close()
		s.chores.Wait()
	}
	return err
}

func (s *session) close() {
	s.end() // It comes first, since Close waits for a call that renews the lease.
	s.Close()
	s.chores.Wait()
}

// failure names the URL in an error. Only a namenode's verdict may match an error of package fs: a socket that
// a firewall forbids is no lack of rights, and a missing local file is no missing file on HDFS.
func (s *session) failure(op string, err error) error {
	if err == nil {
		return nil
	}
	if e, ok := err.(*fs.PathError); ok { //nolint:errorlint // Only the client's own wrapping is dropped.
		err = e.Err
	}
	if s.ctx.Err() != nil {
		err = s.ctx.Err()
	} else if remote, ok := errors.AsType[remoteError](err); ok {
		err = s.verdict(exception{remote.Exception(), remote.Message()})
	} else if !slices.Contains([]error{fs.ErrNotExist, fs.ErrExist, syscall.ENOTEMPTY, storage.ErrChanged}, err) {
		err = errors.New(err.Error())
	}
	return &fs.PathError{Op: op, Path: s.url, Err: err}
}

type remoteError interface {
	error
	hdfs.Error
}

func threw(err error, class string) bool {
	remote, ok := errors.AsType[remoteError](err)
	return ok && remote.Exception() == class
}

func (s *session) verdict(e exception) error {
	switch {
	case e.is("FileNotFoundException"):
		return fs.ErrNotExist
	case e.is("ParentNotDirectoryException") || e.class == denied && strings.Contains(e.text, "is not a directory"):
		return syscall.ENOTDIR
	case e.class == denied:
		return fmt.Errorf("%w to the HDFS user %q (%s); set HADOOP_USER_NAME to one user with that right, the same for every master and groom",
			fs.ErrPermission, s.user, strings.TrimLeft(strings.TrimPrefix(e.text, "Permission denied"), ":. "))
	case strings.Contains(e.text, "destination directory is not empty"): // a bare IOException
		return syscall.ENOTEMPTY
	}
	return e
}
