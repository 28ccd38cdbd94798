package hdfsfs

import (
	"errors"
	"io"
	"io/fs"
	"reflect"
	"slices"

	"github.com/colinmarc/hdfs/v2"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// checkReplicated refuses erasure coding. The client knows nothing of it, and would take a stripe for the file.
func checkReplicated(info fs.FileInfo) error {
	if info.Sys().(*hdfs.FileStatus).GetEcPolicy() != nil {
		return errors.New("erasure coding is not supported; use a folder with replication")
	}
	return nil
}

// fetchBlocks makes r ask the namenode for its blocks. An empty read does that, and contacts no datanode.
func fetchBlocks(r *hdfs.FileReader) error {
	if err := checkReplicated(r.Stat()); err != nil {
		return err
	}
	if _, err := r.Read(nil); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// blocks returns where the blocks lie that r has fetched, each with the names and addresses of its datanodes.
//
// The client keeps the namenode's answer in a private field and has no call that returns it. Reading the
// field by reflection spares a second implementation of Hadoop's RPC; a test holds the names used here.
func blocks(r *hdfs.FileReader) []storage.Block {
	var found []storage.Block
	for _, located := range field(reflect.ValueOf(r), "blocks").Seq2() {
		block := storage.Block{
			Offset: int64(field(located, "Offset").Uint()),
			Length: int64(field(located, "B", "NumBytes").Uint()),
		}
		for _, datanode := range field(located, "Locs").Seq2() {
			block.Hosts = append(block.Hosts, field(datanode, "Id", "HostName").String(), field(datanode, "Id", "IpAddr").String())
		}
		slices.Sort(block.Hosts)
		block.Hosts = slices.Compact(block.Hosts)
		found = append(found, block)
	}
	return found
}

// field follows named fields through pointers. A nil pointer stands for a zero value, as in protobuf.
func field(v reflect.Value, names ...string) reflect.Value {
	if v.Kind() == reflect.Pointer {
		if v.IsNil() {
			v = reflect.New(v.Type().Elem())
		}
		v = v.Elem()
	}
	if len(names) == 0 {
		return v
	}
	return field(v.FieldByName(names[0]), names[1:]...)
}
