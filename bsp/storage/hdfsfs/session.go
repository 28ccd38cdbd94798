package hdfsfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

const (
	defaultPort = "8020"
	dialTimeout = 10 * time.Second
	// silence is how long a namenode or a datanode may keep a call waiting.
	silence = time.Minute
)

// session is a connection to a namenode for one operation or one open file. The client takes no context and
// is not safe to share, so each has its own, whose sockets close when its context ends.
type session struct {
	*hdfs.Client
	ctx       context.Context
	end       context.CancelFunc
	url, path string
}

// locate splits a URL into its namenode or nameservice, which is empty for the default one, and its path.
func locate(url string) (authority, name string) {
	authority, name, _ = strings.Cut(storage.Path(url), "/")
	return authority, path.Join("/", name)
}

func (f files) connect(ctx context.Context, url string) (*session, error) {
	s := &session{url: url}
	s.ctx, s.end = context.WithCancel(ctx)
	var authority string
	authority, s.path = locate(url)
	conf, err := f.conf()
	var options hdfs.ClientOptions
	if err == nil {
		options, err = clientOptions(conf, authority)
	}
	if err == nil {
		options.NamenodeDialFunc, options.DatanodeDialFunc = s.dial, s.dial
		s.Client, err = hdfs.NewClient(options)
	}
	if err != nil {
		defer s.end()
		return nil, s.failure("reach", err)
	}
	return s, nil
}

func clientOptions(conf hadoopconf.HadoopConf, authority string) (hdfs.ClientOptions, error) {
	options := hdfs.ClientOptionsFromConf(conf)
	if options.KerberosClient != nil {
		return options, errors.New("the Hadoop configuration asks for Kerberos, which is not supported")
	}
	if namenodes := conf.NamenodesForNameservice(authority); len(namenodes) > 0 {
		options.Addresses = namenodes
	} else if _, _, err := net.SplitHostPort(authority); err == nil {
		options.Addresses = []string{authority}
	} else if authority != "" {
		options.Addresses = []string{authority + ":" + defaultPort}
	}
	if len(options.Addresses) == 0 {
		return options, errors.New("no namenode is named; write hdfs://HOST:PORT/PATH, or set HADOOP_CONF_DIR")
	}
	if options.User = os.Getenv("HADOOP_USER_NAME"); options.User == "" {
		self, err := user.Current()
		if err != nil {
			return options, fmt.Errorf("set HADOOP_USER_NAME: %w", err)
		}
		options.User = self.Username
	}
	options.NamenodeReadTimeout, options.NamenodeWriteTimeout = silence, silence
	return options, nil
}

func (s *session) dial(_ context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(s.ctx, network, address)
	if err == nil {
		context.AfterFunc(s.ctx, func() { conn.Close() })
	}
	return conn, err
}

func (s *session) close() {
	s.Close()
	s.end()
}

// failure names the URL in an error, and leaves out the Java stack trace.
func (s *session) failure(op string, err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	if remote := hdfs.Error(nil); errors.As(err, &remote) {
		message, _, _ := strings.Cut(remote.Message(), "\n")
		switch {
		case strings.HasSuffix(remote.Exception(), ".FileNotFoundException"):
			err = fs.ErrNotExist
		case strings.Contains(message, "destination directory is not empty"): // a bare IOException
			err = syscall.ENOTEMPTY
		default:
			err = errors.New(message)
		}
	}
	return &fs.PathError{Op: op, Path: s.url, Err: cmp.Or(s.ctx.Err(), err)}
}
