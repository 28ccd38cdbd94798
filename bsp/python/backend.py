"""The build backend (PEP 517) with which pip installs this folder. bspdist writes the wheel, as for a release."""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[2]


class UnsupportedOperation(Exception):
    """The name by which PEP 517 has a backend decline."""


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    """Build bspctl for this interpreter's machine, and return the name of the wheel that holds it."""
    if not (_ROOT / ".git").exists() or not shutil.which("go") or not shutil.which("git"):
        sys.exit("Building Lockstep needs Go, git and a clone of its whole repository. A release's wheel needs none.")
    machine = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    flags = ["-wheels", f"-platforms={sys.platform}/{machine}", f"-output={os.path.abspath(wheel_directory)}"]
    built = subprocess.run(["go", "run", "./cmd/bspdist", *flags], cwd=_ROOT, stdout=subprocess.PIPE, text=True)
    if built.returncode != 0:
        sys.exit(built.returncode)
    return os.path.basename(built.stdout.strip())


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Decline, since the source is the whole repository."""
    raise UnsupportedOperation("Lockstep has no source distribution; build a wheel, or install from its git URL")
