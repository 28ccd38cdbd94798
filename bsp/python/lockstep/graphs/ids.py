"""The engine has integer ids and text ids. This spells any other type as one of those, and reads results back."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .._errors import Error
from .frames import Arrow, Column, array, is_text

_REFUSALS = (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError, TypeError)


def plain(values: Any) -> Any:
    """Return values without a dictionary or views, and with a null for NaN."""
    if pa.types.is_dictionary(values.type):
        values = pa.chunked_array([plain(part.dictionary).take(part.indices) for part in values.chunks] or [[]])
    if views := {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(values.type):
        return values.cast(views)
    if pa.types.is_float16(values.type):
        values = values.cast(pa.float32())
    if pa.types.is_floating(values.type):  # Adding 0 turns -0.0 into 0.0, which is the same id.
        return pc.if_else(pc.is_nan(values), None, pc.add(values, pa.scalar(0, values.type)))
    return values


def common_type(columns: Sequence[Any]) -> Any:
    """Return the type that holds the ids of all the columns, or None. Integers with gaps often come as floats."""
    types = [values.type for values in columns if values.null_count < len(values)] or [columns[0].type]
    if any(map(pa.types.is_integer, types)) and all(map(_whole, columns)):
        types = [pa.int64() if pa.types.is_floating(one) else one for one in types]
    with contextlib.suppress(*_REFUSALS):
        if len({is_text(one) for one in types}) == 1:
            return pa.unify_schemas([pa.schema({"": one}) for one in types], promote_options="permissive")[0].type
    return None


def _whole(values: Any) -> bool:
    """Report whether values are numbers that int64 holds exactly."""
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_duration, pa.types.is_null)
    with contextlib.suppress(*_REFUSALS):
        return any(test(values.type) for test in tests) and values.cast(pa.int64()) is not None
    return False


def _storage(values: Any) -> Any:
    return values.cast(values.type.storage_type) if isinstance(values.type, pa.BaseExtensionType) else values


def _texts(values: Any) -> Any:
    """Spell values as a condition would, with a different text for each."""
    if not isinstance(values.type, pa.BaseExtensionType) and "binary" not in str(values.type):
        return values.cast(pa.large_string())
    spelled = [f"0x{one.hex()}" if isinstance(one, bytes) else str(one) for one in values.to_pylist()]
    return pa.array(spelled, pa.large_string())


class Spelling:
    """How the engine knows the ids of some columns."""

    def __init__(self, columns: Sequence[Column], of: Any) -> None:
        if pa.types.is_nested(getattr(of, "storage_type", of)):
            raise Error(f"an id cannot be a {of}; join its parts into one string")
        self.type, self.dtypes = of, [dtype for column in columns for dtype in column.dtypes]
        self._known = self._texts = None
        if is_text(of):
            return
        typed = [self._typed(column.values) for column in columns]
        if not all(map(_whole, typed)):
            chunks = [_storage(chunk) for values in typed for chunk in values.chunks]
            self._known = pc.unique(pa.chunked_array(chunks)).drop_null()
            self._texts = _texts(self._known.cast(of))

    def _typed(self, values: Any) -> Any:
        try:
            return pa.chunked_array([pa.nulls(len(values), self.type)]) if _empty(values) else values.cast(self.type)
        except _REFUSALS as error:
            raise Error(f"the ids do not all fit the type {self.type}: {error}") from None

    def spell(self, values: Any) -> Any:
        """Return ids as the engine has them. One that the graph cannot have is a null."""
        values = self._typed(values)
        if self._texts is not None:
            return self._texts.take(pc.index_in(_storage(values), self._known))
        return values if is_text(self.type) or pa.types.is_signed_integer(self.type) else values.cast(pa.int64())

    def spell_one_by_one(self, ids: list[Any]) -> list[str]:
        """Return as text the ids that a user gave as arguments."""
        try:
            typed = array(ids, self.type)
            if (pa.types.is_integer(self.type) or is_text(self.type)) and typed.to_pylist() != ids:
                raise TypeError  # Arrow has taken 1.5 for 1.
            texts = self.spell(pa.chunked_array([typed])).cast(pa.string()).to_pylist()
        except (*_REFUSALS, Error):
            texts = [None] if len(ids) == 1 else [self.spell_one_by_one([one])[0] for one in ids]
        if None in texts:
            raise Error(f"the graph has no vertex {ids[texts.index(None)]!r}; its ids are of the type {self.type}")
        return list(texts)

    def read(self, spelled: Any) -> Any:
        """Undo spell. The ids may have become text."""
        if self._known is not None:
            return self._known.take(pc.index_in(spelled.cast(pa.large_string()), self._texts)).cast(self.type)
        if is_text(self.type):
            return spelled.cast(self.type)
        return spelled.cast(pa.int64()).cast(self.type, safe=False)  # A safe cast refuses floats above 2^53.


def _empty(values: Any) -> bool:
    return bool(values.null_count == len(values))


class Ids:
    """The ids of a graph, by kind. One without kinds has the kind "", and one from files has no spellings."""

    def __init__(self, library: Arrow, spellings: Mapping[str, Spelling]) -> None:
        self._library, self._spellings = library, spellings

    def words(self, ids: Iterable[Any]) -> list[str]:
        """Return the engine's names for some ids, which are tuples (kind, id) where there are several kinds."""
        ids = [one.as_py() if isinstance(one, pa.Scalar) else one for one in ids]
        if not self._spellings:
            return [":".join(map(str, one)) if isinstance(one, tuple) else str(one) for one in ids]
        if len(self._spellings) == 1:
            return next(iter(self._spellings.values())).spell_one_by_one(ids)
        for one in ids:
            if not isinstance(one, tuple) or len(one) != 2 or one[0] not in self._spellings:
                kinds = list(self._spellings)
                raise Error(f"{one!r} needs one of the kinds {', '.join(kinds)}, as in ({kinds[0]!r}, id)")
        spelled = {
            kind: iter(spelling.spell_one_by_one([one for of, one in ids if of == kind]))
            for kind, spelling in self._spellings.items()
        }
        return [f"{kind}:{next(spelled[kind])}" for kind, _ in ids]

    def restore(self, name: str, spelled: Any, kinded: bool) -> dict[str, Any]:
        """Return a column of a result in the user's library, after a column of its kinds if the ids have those."""
        library, spellings, kinds = self._library, list(dict.fromkeys(self._spellings.values())), {}
        if kinded:
            halves = pc.split_pattern(spelled, ":", max_splits=1)
            kind, spelled = pc.list_element(halves, 0), pc.list_element(halves, 1)
            kinds = {"kind" if name == "id" else f"{name}_kind": library.restore(Column(kind))}
        if len(spellings) > 1:
            parts = [one.read(pc.if_else(pc.equal(kind, of), spelled, None)) for of, one in self._spellings.items()]
            return {**kinds, name: library.mix(parts, spelled)}
        if spellings:
            return {**kinds, name: library.restore(Column(spellings[0].read(spelled), spellings[0].dtypes))}
        return {**kinds, name: library.restore(Column(_integers(spelled) if kinded else spelled))}


def _integers(texts: Any) -> Any:
    """Apply the rule for a file's ids: they are integers if all are written as plain ones."""
    with contextlib.suppress(pa.ArrowInvalid):
        numbers = texts.cast(pa.int64())
        if numbers.cast(texts.type).equals(texts):
            return numbers
    return texts
