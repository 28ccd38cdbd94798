"""The frames of the streaming protocol: a line of JSON, then as many bytes as it says."""

from __future__ import annotations

import io
import json
import os
import threading
from typing import Any

from ._errors import Error, Stopped
from ._pickled import WITH_ARRAYS, Buffer, Pickled, read_with_arrays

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
        self._replies = io.BufferedReader(io.FileIO(_REPLIES), _BUFFER)
        self._unsent = bytearray()
        threading.Thread(target=_die_with_worker, daemon=True).start()

    def write(self, op: str, body: bytes | Pickled = b"", **fields: object) -> None:
        """Add a frame. Once this returns, the arrays in it may be changed."""
        pieces = body.pieces() if isinstance(body, Pickled) else [body]
        size = sum(map(len, pieces))
        pieces.insert(0, _header(op, size, fields))
        if size >= _BUFFER:
            self._flush()
            for piece in pieces:
                _send(piece)
            return
        self._unsent += b"".join(pieces)
        if len(self._unsent) >= _BUFFER:
            self._flush()

    def queue(self, op: str) -> None:
        """Add a frame without touching the pipe, which is safe while a generator is being closed."""
        self._unsent += _header(op, 0, {})

    def call(self, op: str, body: bytes = b"", **fields: object) -> tuple[Header, bytes]:
        self.write(op, body, **fields)
        header = self._read_header()
        return header, self._read_bytes(header["bytes"])

    def read(self) -> tuple[Header, Pickled]:
        """Read a frame whose body is a value, or empty."""
        header = self._read_header()
        if header["bytes"] and self._replies.peek(1).startswith(WITH_ARRAYS):
            return header, read_with_arrays(header["bytes"], self._read_array)
        return header, Pickled(self._read_bytes(header["bytes"]))

    def _read_header(self) -> Header:
        self._flush()
        line = self._replies.readline()
        if not line.endswith(b"\n"):
            raise Stopped
        header: Header = json.loads(line)
        return header

    def _read_bytes(self, size: int) -> bytes:
        body = self._replies.read(size)
        if len(body) < size:
            raise Stopped
        return body

    def _read_array(self, size: int) -> bytearray:
        array = bytearray(size)
        if self._replies.readinto(array) < size:
            raise Stopped
        return array

    def _flush(self) -> None:
        # The buffer is ours rather than a file's, so that a forked process that exits does not send it too.
        unsent, self._unsent = self._unsent, bytearray()
        _send(unsent)


def _header(op: str, size: int, fields: Header) -> bytes:
    if size > _MAX_BODY:
        raise Error(f"a {op!r} of {size} bytes is past the limit of 1 GiB; use more tasks, or smaller pieces")
    return json.dumps({"op": op, "bytes": size, **fields}).encode() + b"\n"


def _send(data: Buffer) -> None:
    left = memoryview(data)
    try:
        while left:
            left = left[os.write(_REQUESTS, left) :]
    except BrokenPipeError:
        raise Stopped from None


def encode_text(value: object) -> bytes:
    return str(value).encode(errors="backslashreplace")


def _die_with_worker() -> None:
    os.read(_LIFELINE, 1)  # Nothing is ever written to it.
    os._exit(1)
