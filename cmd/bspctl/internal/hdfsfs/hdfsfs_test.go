package hdfsfs

import (
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/storage/storagetest"
)

func withConf(conf hadoopconf.HadoopConf) files {
	f := New().(files)
	f.conf = func() (hadoopconf.HadoopConf, error) { return conf, nil }
	return f
}

func realFolder(t *testing.T) fssuite.Folder {
	return fssuite.NewFolder(t, withConf(nil), fssuite.Server(t, "LOCKSTEP_TEST_HDFS"))
}

func TestHDFS(t *testing.T) {
	f := realFolder(t)
	storagetest.Run(t, f.FS, f.URL)
}

func TestModesOfOutputs(t *testing.T) {
	f := realFolder(t)
	fssuite.RunModes(t, f.FS, f.URL, func(url string) (modes []fs.FileMode) {
		f.Must(f.FS.(files).do(t.Context(), "test", url, func(s *session) error {
			info, err := s.Stat(s.path)
			if err == nil {
				modes = append(modes, info.Mode().Perm())
			}
			return err
		}))
		return modes
	})
}

func TestOverwritingKeepsPermissions(t *testing.T) {
	f := realFolder(t)
	target, parts := fssuite.Publications[2].Stage(f)
	f.Must(f.FS.(files).do(t.Context(), "test", target.URL, func(s *session) error {
		f.Must(s.Chmod(s.path, 0o700))
		f.Must(target.Publish(t.Context(), f.FS, fssuite.WinningEpoch, parts))
		info, err := s.Stat(s.path)
		if err == nil && info.Mode().Perm() != 0o700 {
			t.Errorf("the folder has the mode %v", info.Mode())
		}
		return err
	}))
}

func TestBlocksNameTheirDatanodes(t *testing.T) {
	const blockSize, size = 1 << 20, 3<<20 + 5
	f := realFolder(t)
	f.Put(fssuite.Tree{"edges": string(fssuite.Noise(size))})
	file := f.Stat("edges")
	if len(file.Blocks) != 4 {
		t.Fatalf("got the blocks %v, want 4", file.Blocks)
	}
	for i, block := range file.Blocks {
		offset := int64(i * blockSize)
		if block.Offset != offset || block.Length != min(blockSize, size-offset) ||
			len(block.Hosts) != 2 || block.Hosts[0] != "127.0.0.1" || !strings.HasPrefix(block.Hosts[1], "groom-") {
			t.Errorf("block %d is %v", i, block)
		}
	}
	listed, err := f.FS.List(t.Context(), f.URL)
	f.Must(err)
	if !reflect.DeepEqual(listed, []storage.File{file}) {
		t.Errorf("List gives %v where Stat gives %v", listed, file)
	}
}

func TestFileThatEndsWithABlock(t *testing.T) {
	f := realFolder(t)
	tree := fssuite.Tree{"edges": string(fssuite.Noise(2 << 20))}
	f.Put(tree)
	f.Want(tree)
}

func TestListingOfSeveralPages(t *testing.T) {
	f := realFolder(t)
	tree := fssuite.Tree{}
	for i := range 120 {
		tree[fmt.Sprint(i, "/")] = ""
	}
	f.Put(tree)
	f.Want(tree)
}

func TestErasureCodingIsRefused(t *testing.T) {
	f := fssuite.Folder{T: t, FS: withConf(nil), URL: fssuite.Server(t, "LOCKSTEP_TEST_HDFS")}
	_, err := splitter.Expand(t.Context(), f.FS, []storage.Input{{URL: f.At("striped")}})
	f.Refused(err, "striped/edges: erasure coding is not supported")
	f.Refused(storage.WriteFile(t.Context(), f.FS, f.At("striped/out"), nil), "erasure coding is not supported")
}

// A new version of the client must keep the private fields that blocks reads.
func TestClientKeepsBlocksWhereTheyAreRead(t *testing.T) {
	first := func(list reflect.Value) reflect.Value { return reflect.Zero(list.Type().Elem()) }
	block := first(field(reflect.ValueOf(&hdfs.FileReader{}), "blocks"))
	datanode := first(field(block, "Locs"))
	got := []reflect.Kind{
		field(block, "Offset").Kind(), field(block, "B", "NumBytes").Kind(),
		field(datanode, "Id", "HostName").Kind(), field(datanode, "Id", "IpAddr").Kind(),
	}
	if want := []reflect.Kind{reflect.Uint64, reflect.Uint64, reflect.String, reflect.String}; !slices.Equal(got, want) {
		t.Errorf("got the kinds %v, want %v", got, want)
	}
}

func TestUmask(t *testing.T) {
	for value, want := range map[string]string{
		"": "022", "077": "077", "27": "027", "u=rwx,g=rx,o=": "027", "a=r, ug=w": "113", "999": "write it like", "u+z": "write it like",
	} {
		mask, err := umask(hadoopconf.HadoopConf{"fs.permissions.umask-mode": value})
		if got := fmt.Sprintf("%03o %v", mask, err); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", value, got, want)
		}
	}
}

func TestClientOptions(t *testing.T) {
	for _, c := range []struct {
		conf            hadoopconf.HadoopConf
		authority, want string
	}{
		{nil, "namenode:9000", "[namenode:9000]"},
		{nil, "namenode", "[namenode:8020]"},
		{nil, "", "set HADOOP_CONF_DIR"},
		{hadoopconf.HadoopConf{"fs.defaultFS": "hdfs://main:9000"}, "", "[main:9000]"},
		{hadoopconf.HadoopConf{"fs.defaultFS": "hdfs://main"}, "", "[main:8020]"},
		{hadoopconf.HadoopConf{"fs.defaultFS": "hdfs://[::1]/"}, "", "[[::1]:8020]"},
		{hadoopconf.HadoopConf{"dfs.nameservices": "prod", "dfs.namenode.rpc-address.prod": "main"}, "prod", "[main:8020]"},
		{hadoopconf.HadoopConf{"fs.defaultFS": "s3a://bucket"}, "", "s3a://bucket, which is not HDFS"},
		{hadoopconf.HadoopConf{"hadoop.security.authentication": "kerberos"}, "namenode", "Kerberos, which is not supported"},
	} {
		options, err := clientOptions(c.conf, c.authority)
		if got := fmt.Sprint(options.Addresses, err); !strings.Contains(got, c.want) {
			t.Errorf("%q with %v gives %s, want %s", c.authority, c.conf, got, c.want)
		}
	}
}
