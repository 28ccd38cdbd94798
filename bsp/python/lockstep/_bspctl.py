"""Finds and starts bspctl."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from ._errors import Error

# The seconds that an interrupted command has to remove its files.
_TIDYING = 10


def path() -> str:
    """Return the one that BSPCTL names, or else the one in this package's wheel, or else the one in PATH."""
    own = os.path.join(os.path.dirname(__file__), "bin", "bspctl")
    return os.environ.get("BSPCTL") or (own if os.path.exists(own) else "bspctl")


@contextlib.contextmanager
def started(words: Sequence[str], env: dict[str, str], **streams: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Start a command. An exception in the block interrupts it, and so does the death of this process."""
    watched, held = os.pipe()
    with open(watched, "rb"), open(held, "wb"):
        env = {**os.environ, **env, "BSPCTL_LIFELINE": str(watched)}
        try:
            child = subprocess.Popen([path(), *words], env=env, pass_fds=[watched], **streams)
        except FileNotFoundError:
            raise Error(f"there is no {path()}; install this package with pip, or name it in BSPCTL") from None
        try:
            yield child
        except BaseException:
            os.write(held, b"!")
            try:
                child.wait(_TIDYING)
            except BaseException:
                child.kill()
                child.wait()
            raise


def version() -> str:
    """Return its version, which is this package's too."""
    return subprocess.check_output([path(), "version"], text=True).split()[1].removeprefix("v")


def main() -> None:
    """Become bspctl. A wheel installs this as the command."""
    os.execvp(path(), ["bspctl", *sys.argv[1:]])
