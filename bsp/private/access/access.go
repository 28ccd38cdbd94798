// Package access reads and sets who may use a file on this machine's disks.
//
// It is not for users, and may change in any release.
package access

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// OpenFlags open a file or folder whose rights are to be set. They follow no link, and do not block on a pipe.
const OpenFlags = os.O_RDONLY | syscall.O_NOFOLLOW | syscall.O_NONBLOCK

// Rights are the mode and the owners of a file or folder.
type Rights struct {
	Mode     fs.FileMode
	UID, GID uint32
}

// Of returns the rights in a description.
func Of(info fs.FileInfo) Rights {
	mode, owners := info.Mode().Perm(), info.Sys().(*syscall.Stat_t)
	if info.IsDir() {
		mode |= info.Mode() & (fs.ModeSetgid | fs.ModeSticky)
	}
	return Rights{mode, owners.Uid, owners.Gid}
}

// ForAnotherGroup gives a mode's group no more than everyone has.
func ForAnotherGroup(mode fs.FileMode) fs.FileMode { return mode &^ (0o070 &^ (mode << 3)) }

// Give gives f the mode, and the owners as far as this process may.
func (r Rights) Give(f *os.File) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	has := Of(info)
	if r.UID != has.UID {
		_ = f.Chown(int(r.UID), -1) // Only root may give a file away.
	}
	if r.GID != has.GID && f.Chown(-1, int(r.GID)) != nil {
		r.Mode = ForAnotherGroup(r.Mode)
	}
	// Another user's file cannot be changed, nor one on a disk without modes. That is harmless if it is no more open.
	if err := f.Chmod(r.Mode); err != nil && has.Mode.Perm()&^r.Mode != 0 {
		return errors.Join(errors.New("cannot keep the permissions of what is replaced"), err)
	}
	return nil
}

// Chmod sets the permissions of f, which lies in folder, and keeps its setgid and sticky bits.
func Chmod(f *os.File, folder fs.FileInfo, perm fs.FileMode) error {
	info, err := f.Stat()
	if err != nil || info.Mode().Perm() == perm {
		return err
	}
	has := Of(info)
	err = f.Chmod(has.Mode&^fs.ModePerm | perm)
	// On a disk without modes, everything has one owner and nothing can be done.
	refused := errors.Is(err, syscall.EPERM) || errors.Is(err, errors.ErrUnsupported)
	if refused && (has.UID == Of(folder).UID || has.Mode.Perm()&^perm == 0) {
		return nil
	}
	return err
}

// HasDefaultACL reports whether the folder at path decides the modes of what is made in it, in place of the umask.
func HasDefaultACL(path string) bool {
	size, err := unix.Getxattr(path, "system.posix_acl_default", nil)
	return err == nil && size > 0
}

// RemoveTree removes a local folder that a program has used, in which it may have made others read-only.
func RemoveTree(dir string) error {
	if err := os.RemoveAll(dir); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = root.Chmod(name, 0o700)
		}
		return err
	})
	return errors.Join(err, os.RemoveAll(dir))
}
