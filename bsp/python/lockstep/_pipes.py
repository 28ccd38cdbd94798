"""The frames of the streaming protocol: a line of JSON, then as many bytes as it says."""

from __future__ import annotations

import json
import os
import threading
from typing import Any

from ._errors import Error, Stopped

VERSION = 1
_REPLIES, _REQUESTS, _LIFELINE = 3, 4, 5
_BUFFER = 64 << 10
_MAX_BODY = 1 << 30

Header = dict[str, Any]


class Pipes:
    """The connection to the worker. What is written goes out, at the latest, before the next read."""

    def __init__(self) -> None:
        for descriptor in (_REPLIES, _REQUESTS, _LIFELINE):
            os.set_inheritable(descriptor, False)
        self._replies = os.fdopen(_REPLIES, "rb", _BUFFER)
        self._unsent = bytearray()
        threading.Thread(target=_die_with_worker, daemon=True).start()

    def write(self, op: str, body: bytes = b"", **fields: object) -> None:
        self.queue(op, body, **fields)
        if len(self._unsent) >= _BUFFER:
            self._flush()

    def queue(self, op: str, body: bytes = b"", **fields: object) -> None:
        """Add a frame without touching the pipe, which is safe while a generator is being closed."""
        if len(body) > _MAX_BODY:
            raise Error(f"a {op!r} of {len(body)} bytes is past the limit of 1 GiB; use more tasks, or smaller pieces")
        self._unsent += json.dumps({"op": op, "bytes": len(body), **fields}).encode() + b"\n" + body

    def read(self) -> tuple[Header, bytes]:
        self._flush()
        line = self._replies.readline()
        if not line.endswith(b"\n"):
            raise Stopped
        header: Header = json.loads(line)
        body = self._replies.read(header["bytes"])
        if len(body) < header["bytes"]:
            raise Stopped
        return header, body

    def call(self, op: str, body: bytes = b"", **fields: object) -> tuple[Header, bytes]:
        self.write(op, body, **fields)
        return self.read()

    def _flush(self) -> None:
        # The buffer is ours rather than a file's, so that a forked process that exits does not send it too.
        try:
            while self._unsent:
                del self._unsent[: os.write(_REQUESTS, self._unsent)]
        except BrokenPipeError:
            raise Stopped from None


def encode_text(value: object) -> bytes:
    return str(value).encode(errors="backslashreplace")


def _die_with_worker() -> None:
    os.read(_LIFELINE, 1)  # Nothing is ever written to it.
    os._exit(1)
