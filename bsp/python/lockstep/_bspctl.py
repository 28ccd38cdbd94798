"""Where bspctl is."""

from __future__ import annotations

import os
import subprocess
import sys


def path() -> str:
    """Return the one that BSPCTL names, or else the one in this package's wheel, or else the one in PATH."""
    own = os.path.join(os.path.dirname(__file__), "bin", "bspctl")
    return os.environ.get("BSPCTL") or (own if os.path.exists(own) else "bspctl")


def version() -> str:
    """Return its version, which is this package's too."""
    return subprocess.check_output([path(), "version"], text=True).split()[1].removeprefix("v")


def main() -> None:
    """Become bspctl. A wheel installs this as the command."""
    os.execvp(path(), ["bspctl", *sys.argv[1:]])
