"""Runs bspctl, shows its progress, and turns its failures into exceptions."""

from __future__ import annotations

import contextlib
import json
import os
import re
import select
import sys
import tempfile
import time
import tty
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .. import _bspctl
from .._errors import Error

_ESCAPE = re.compile(r"\x1b\[[?0-9]*[A-Za-z]")
# A job that ends within this many seconds shows nothing.
_PATIENCE = 0.5


class Outcome(NamedTuple):
    """What bspctl printed, and why it failed, if it did."""

    output: bytes
    error: str | None


def ask(*words: str) -> Any:
    """Run a command that takes --json, and return what it printed."""
    outcome = run([*words[:2], "--json", *words[2:]])
    if outcome.error is not None:
        raise Error(outcome.error)
    return json.loads(outcome.output)


def run(
    words: Sequence[str],
    *,
    stdin: Path | None = None,
    stdout: Path | None = None,
    progress: bool | None = False,
    timeout: float | None = None,
) -> Outcome:
    """Run a command to its end. Any exception meanwhile, such as an interrupt, ends it first."""
    if progress is None:
        progress = "ipykernel" in sys.modules or (hasattr(sys, "ps1") and sys.stderr.isatty())
    with open(stdout, "w+b") if stdout else tempfile.TemporaryFile() as output, contextlib.ExitStack() as stack:
        # bspctl keeps its live line only on a terminal.
        reader, writer = os.openpty() if progress else os.pipe()
        stack.callback(os.close, reader)
        with open(writer, "wb") as stderr, open(stdin or os.devnull, "rb") as source:
            if progress:
                tty.setraw(writer)
            streams = {"stdin": source, "stdout": output, "stderr": stderr}
            child = stack.enter_context(_bspctl.started(words, {"TERM": "vt100"}, **streams))
        printed = _listen(reader, timeout)
        child.wait()
        output.seek(0)
        return Outcome(b"" if stdout else output.read(), _error(printed, child.returncode))


def _listen(reader: int, timeout: float | None) -> str:
    """Return the lasting lines of standard error. Meanwhile show its live line, which starts with a return."""
    start, printed, shown = time.monotonic(), b"", ""
    poller = select.poll()
    poller.register(reader, select.POLLIN)
    try:
        while True:
            if timeout is not None:
                left = start + timeout - time.monotonic()
                if left <= 0 or not poller.poll(left * 1000):
                    raise TimeoutError(f"the job has not ended after {timeout} s, and goes on")
            try:
                piece = os.read(reader, 1 << 16)
            except OSError:  # That is how a terminal ends on Linux.
                piece = b""
            if not piece:
                return _ESCAPE.sub("", printed.decode(errors="replace")).replace("\r", "")
            printed = re.sub(rb"\r[^\r\n]*(?=\r)", b"", printed + piece)
            last = printed.rpartition(b"\n")[2].decode(errors="replace")
            if last.startswith("\r") and (line := _ESCAPE.sub("", last[1:])) and time.monotonic() - start > _PATIENCE:
                shown = line.ljust(len(shown))
                print("\r" + shown, end="", flush=True)
    finally:
        if shown:
            print("\r" + " " * len(shown) + "\r", end="", flush=True)


def _error(printed: str, status: int) -> str | None:
    if status == 0:
        return None
    if found := re.search(r"(?ms)^bspctl: (.*?)(^Run '[^\n]*' for usage\.)?\s*\Z", printed):
        return found[1].strip()
    cause = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
    return f"bspctl {cause}\n{printed}".strip()
