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
    """A folder that lasts as long as this object, and is locked meanwhile."""

    def __init__(self) -> None:
        # As for bspctl, the default is on disk, since /tmp is often memory.
        on_disk = not os.environ.get("TMPDIR") and os.access("/var/tmp", os.W_OK | os.X_OK)
        parent = Path("/var/tmp" if on_disk else tempfile.gettempdir())
        _sweep(parent)
        # It gets the name that a sweep looks for only once it is locked.
        unlocked = Path(tempfile.mkdtemp(prefix="." + _PREFIX, dir=parent))
        lock = os.open(unlocked, os.O_RDONLY)
        fcntl.flock(lock, fcntl.LOCK_SH)
        self.path = unlocked.rename(parent / unlocked.name[1:])
        self.remove = weakref.finalize(self, _remove, self.path, lock, os.getpid())


def _remove(path: Path, lock: int, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must leave its parent's files.
        shutil.rmtree(path, ignore_errors=True)
    os.close(lock)


def _sweep(parent: Path) -> None:
    """Remove the folders of this user's processes that were killed, as a notebook's kernel often is."""
    for path in parent.glob(_PREFIX + "*"):
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            lock = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            stack.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.fstat(lock).st_uid == os.getuid():
                shutil.rmtree(path)
