from __future__ import annotations

from collections.abc import Iterator

from ._errors import Error
from ._pipes import Pipes, encode_text


class Lines:
    """A task's share of the lines of the input, without their line ends. Each `for` reads them from the start."""

    def __init__(self, pipes: Pipes) -> None:
        self._pipes = pipes
        self._passes = 0
        self._firsts: set[int] = set()
        self._index: int | None = None

    def __iter__(self) -> Iterator[str]:
        self._passes += 1
        this_pass, restart = self._passes, True
        while True:
            self._index = None
            header, body = self._pipes.call("lines", restart=restart)
            if not body:
                return
            self._firsts, restart = set(header["first"]), False
            for index, line in enumerate(body[:-1].decode().split("\n")):
                self._index = index
                yield line
                if self._passes != this_pass:
                    raise RuntimeError("one loop over peer.lines began inside another; keep the lines in a list")

    @property
    def first(self) -> bool:
        """Whether the current line is the first of its file, where a header would be."""
        return self._index in self._firsts

    def error(self, cause: object) -> Error:
        """Return the error to raise, inside the loop, if the current line is bad. It reads `file:line: cause`."""
        if self._index is None:
            return Error(cause)
        _, located = self._pipes.call("blame", encode_text(cause), line=self._index)
        return Error(located.decode(errors="replace"))
