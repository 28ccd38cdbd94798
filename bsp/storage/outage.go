package storage

import (
	"errors"
	iofs "io/fs"
	"slices"
	"syscall"
)

// verdicts are the errors that say what is wrong with a name, a file or someone's rights.
var verdicts = []error{
	iofs.ErrPermission, iofs.ErrInvalid, errors.ErrUnsupported, ErrChanged, ErrDevice,
	syscall.EROFS, syscall.ENOTDIR, syscall.EISDIR, syscall.ENAMETOOLONG, syscall.ELOOP, syscall.EFBIG, syscall.EINVAL,
}

// MayPass reports whether an error can come from a file system that is away or full for a while. A file that is
// missing can: that is how a folder looks while it is not mounted.
func MayPass(err error) bool {
	return err != nil && !slices.ContainsFunc(verdicts, func(verdict error) bool { return errors.Is(err, verdict) })
}
