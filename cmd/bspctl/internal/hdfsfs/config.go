package hdfsfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"strconv"
	"strings"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"
)

const defaultPort = "8020"

func clientOptions(conf hadoopconf.HadoopConf, authority string) (hdfs.ClientOptions, error) {
	options := hdfs.ClientOptionsFromConf(conf)
	if options.KerberosClient != nil {
		return options, errors.New("the Hadoop configuration asks for Kerberos, which is not supported")
	}
	home := cmp.Or(conf["fs.defaultFS"], conf["fs.default.name"])
	if authority != "" {
		if options.Addresses = conf.NamenodesForNameservice(authority); options.Addresses == nil {
			options.Addresses = []string{authority}
		}
	} else if scheme, _, found := strings.Cut(home, "://"); found && !strings.EqualFold(scheme, "hdfs") {
		return options, fmt.Errorf("fs.defaultFS is %s, which is not HDFS; write hdfs://HOST:PORT/PATH", home)
	}
	if len(options.Addresses) == 0 {
		return options, errors.New("no namenode is named; write hdfs://HOST:PORT/PATH, or set HADOOP_CONF_DIR")
	}
	for i, address := range options.Addresses {
		if _, _, err := net.SplitHostPort(address); err != nil {
			options.Addresses[i] += ":" + defaultPort
		}
	}
	if options.User = os.Getenv("HADOOP_USER_NAME"); options.User == "" {
		self, err := user.Current()
		if err != nil {
			return options, fmt.Errorf("set HADOOP_USER_NAME: %w", err)
		}
		options.User = self.Username
	}
	return options, nil
}

// umask returns the configuration's, which HDFS leaves to its clients to apply.
func umask(conf hadoopconf.HadoopConf) (fs.FileMode, error) {
	const key = "fs.permissions.umask-mode"
	value := cmp.Or(strings.TrimSpace(conf[key]), "022")
	if octal, err := strconv.ParseUint(value, 8, 9); err == nil {
		return fs.FileMode(octal), nil
	}
	// The symbolic form lists what is allowed.
	mask := fs.ModePerm
	for clause := range strings.SplitSeq(value, ",") {
		who, what, found := strings.Cut(strings.TrimSpace(clause), "=")
		if !found || who == "" || strings.Trim(who, "ugoa")+strings.Trim(what, "rwx") != "" {
			return 0, fmt.Errorf("%s is %q; write it like 027 or u=rwx,g=rx,o=", key, value)
		}
		for bit := range 9 {
			if strings.ContainsAny(who, "a"+string("ogu"[bit/3])) && strings.Contains(what, string("xwr"[bit%3])) {
				mask &^= 1 << bit
			}
		}
	}
	return mask, nil
}
