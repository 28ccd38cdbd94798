"""Temporary folders that go with their owner, or else with the next process that makes one."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import tempfile
import weakref
from pathlib import Path

_PREFIX = "lockstep-python-"


class Scratch:
    """A folder that lasts as long as this object."""

    def __init__(self) -> None:
        # As for bspctl, the default is on disk, since /tmp is often memory.
        on_disk = not os.environ.get("TMPDIR") and os.access("/var/tmp", os.W_OK | os.X_OK)
        parent, owner = Path("/var/tmp" if on_disk else tempfile.gettempdir()), os.getpid()
        home = _homes.get((parent, owner))
        if home is None or not home.path.exists():
            home = _homes[parent, owner] = _Home(parent)
        self.path = Path(tempfile.mkdtemp(dir=home.path))
        self.remove = weakref.finalize(self, _remove, self.path, owner, home)


class _Home:
    """A process's locked folder, which lasts while it has a Scratch. A lock for each would use up the descriptors."""

    def __init__(self, parent: Path) -> None:
        _sweep(parent)
        # It gets the name that a sweep looks for only once it is locked.
        unlocked = Path(tempfile.mkdtemp(prefix="." + _PREFIX, dir=parent))
        lock = os.open(unlocked, os.O_RDONLY)
        fcntl.flock(lock, fcntl.LOCK_SH)
        self.path = unlocked.rename(parent / unlocked.name[1:])
        weakref.finalize(self, os.close, lock)
        weakref.finalize(self, _remove, self.path, os.getpid())


_homes: weakref.WeakValueDictionary[tuple[Path, int], _Home] = weakref.WeakValueDictionary()


def _remove(path: Path, owner: int, _kept_until_now: _Home | None = None) -> None:
    if os.getpid() == owner:  # A forked child must leave its parent's files.
        shutil.rmtree(path, ignore_errors=True)


def _sweep(parent: Path) -> None:
    """Remove the folders of this user's processes that were killed, as a notebook's kernel often is."""
    for path in parent.glob(_PREFIX + "*"):
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            lock = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            stack.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.fstat(lock).st_uid == os.getuid():
                shutil.rmtree(path)
