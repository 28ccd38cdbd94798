"""Values as bytes. Large arrays stay out of pickle's stream, and go between their own memory and the pipe.

A value without any is a plain pickle. Another is a byte for the layout, with which no pickle begins; the number of
arrays and the size of each, in 8 bytes apiece; the arrays; and the pickle. Checkpoints hold both.
"""

from __future__ import annotations

import pickle
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Union

Buffer = Union[bytes, bytearray, memoryview]

WITH_ARRAYS = b"\x01"
PROTOCOL = 5

# Below this, a copy costs less than a write of its own.
_LARGE = 64 << 10


class Arrays(list[Buffer]):
    """Collects the large arrays that a pickler meets."""

    def set_aside(self, array: pickle.PickleBuffer) -> bool:
        """Keep a view of an array, or else return True, which has the pickler copy it."""
        if (view := array.raw()).nbytes < _LARGE:
            return True
        self.append(view)
        return False


class Pickled(NamedTuple):
    """A pickle, with the memory of its large arrays. That is shared with the value, whether dumped or loaded."""

    stream: bytes
    arrays: Sequence[Buffer] = ()

    def load(self) -> Any:
        return pickle.loads(self.stream, buffers=self.arrays)

    def pieces(self) -> list[Buffer]:
        if not self.arrays:
            return [self.stream]
        sizes = struct.pack(f"<{1 + len(self.arrays)}Q", len(self.arrays), *map(len, self.arrays))
        return [WITH_ARRAYS + sizes, *self.arrays, self.stream]


def dump(value: object) -> Pickled:
    arrays = Arrays()
    return Pickled(pickle.dumps(value, PROTOCOL, buffer_callback=arrays.set_aside), arrays)


def read_with_arrays(size: int, read: Callable[[int], bytearray]) -> Pickled:
    """Read each array into memory of its own, which is aligned, and is freed without waiting for the others."""
    (count,) = struct.unpack("<xQ", read(9))
    sizes = struct.unpack(f"<{count}Q", read(8 * count))
    arrays = [read(n) for n in sizes]
    return Pickled(bytes(read(size - 9 - 8 * count - sum(sizes))), arrays)
