package groomfs

import (
	"io/fs"

	"github.com/lockstep-bsp/lockstep/bsp/private/access"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
)

// The calls on one groom's data folder. A groom keeps no state between them, so none is lost with a caller.
var (
	statCall   = method[string, entry]("stat")
	listCall   = method[string, []entry]("list")
	readCall   = method[readRequest, chunk]("read")
	mkdirCall  = method[mkdirRequest, rpc.None]("folder")
	accessCall = method[string, accessReply]("access")
	giveCall   = method[giveRequest, rpc.None]("give")
	chmodCall  = method[chmodRequest, rpc.None]("chmod")
	beginCall  = method[string, rpc.None]("begin")
	writeCall  = method[writeRequest, rpc.None]("write")
	renameCall = method[renameRequest, rpc.None]("rename")
	evictCall  = method[evictRequest, rpc.None]("evict")
	removeCall = method[string, rpc.None]("remove")
)

func method[Request, Reply any](name string) rpc.Method[Request, Reply] {
	return rpc.NewMethod[Request, Reply]("groomfs."+name, creds.Master, creds.Groom)
}

// chunkSize is the most data in one call. It is small enough not to hold up a connection's other calls.
const chunkSize = 2 << 20

// entry describes a file or a folder on one groom. A listing leaves out Digest and Stamp.
type entry struct {
	Name   string
	Size   int64
	Folder bool
	// Digest is the same for equal content on any groom.
	Digest string
	// Stamp is cheap to check, and changes whenever this groom's copy is touched.
	Stamp string
}

type readRequest struct {
	Path, Stamp    string
	Offset, Length int64
}

type chunk struct{ rpc.Bulk }

type writeRequest struct {
	rpc.Bulk
	Path   string
	Offset int64
}

// mkdirRequest makes one folder: a copy of one with the rights Like, or else a new one with Perm less the umask.
type mkdirRequest struct {
	Path string
	Perm fs.FileMode
	Like *access.Rights
}

type accessReply struct {
	Rights     access.Rights
	DefaultACL bool
}

type giveRequest struct {
	Path   string
	Rights access.Rights
}

type chmodRequest struct {
	Path string
	Perm fs.FileMode
}

type renameRequest struct{ From, To string }

// evictRequest removes a file unless its content has the digest Keep.
type evictRequest struct{ Path, Keep string }
