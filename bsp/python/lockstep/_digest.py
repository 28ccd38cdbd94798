"""A digest of a value that is the same for equal values, as its pickle is not.

A pickle shows which strings are one object and in which order a set was filled, and a recovery changes both.
"""

from __future__ import annotations

import hashlib
import pickle
from typing import Any

from ._pickled import PROTOCOL

_PLAIN = frozenset([type(None), bool, int, float, complex, str, bytes])


def digest(value: object) -> bytes:
    try:
        return _Digester({}).of(value)
    except (RecursionError, pickle.PicklingError, TypeError, AttributeError):
        return b""  # It is nested too deep to compare, or saving it will say what is wrong.


class _Hashing:
    """A file that keeps only a hash. A pickler hands it a large array as it is, so that none is copied."""

    def __init__(self) -> None:
        self.hash = hashlib.blake2b(digest_size=16)

    def write(self, data: bytes | pickle.PickleBuffer) -> None:
        self.hash.update(data.raw() if isinstance(data, pickle.PickleBuffer) else data)


class _Digester(pickle.Pickler):
    """Pickles one object, with the digest of each object in it standing for that."""

    def __init__(self, known: dict[int, tuple[object, bytes]]) -> None:
        self._file = _Hashing()
        super().__init__(self._file, PROTOCOL)
        self.fast = True  # It keeps no memo, so it does not tell equal objects from identical ones.
        self._known = known
        self._entered = False

    def of(self, value: object) -> bytes:
        # The entry keeps its object, so that no other gets the id. While it is empty, it ends a cycle.
        self._known[id(value)] = (value, b"")
        if isinstance(value, (set, frozenset)):
            self.dump(sorted(_Digester(self._known).of(member) for member in value))
        else:
            self.dump(value)
        result = self._file.hash.digest()
        self._known[id(value)] = (value, result)
        return result

    def persistent_id(self, value: Any) -> bytes | None:
        if not self._entered or type(value) in _PLAIN:
            self._entered = True
            return None
        known = self._known.get(id(value))
        return known[1] if known else _Digester(self._known).of(value)
