"""Turns the frames and paths that a graph is made of into the tables of a plan, and its results into frames."""

from __future__ import annotations

import contextlib
import glob
import os
from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .._errors import Error
from . import frames
from .frames import Arrow, Column
from .ids import Ids, Spelling, common_type, plain
from .scratch import Scratch

_UNREADABLE = (pa.ArrowException, OverflowError, UnicodeError)


def _paths(table: Any, listed: tuple[type, ...]) -> list[str] | None:
    """Return a table's paths and URLs, if it is one or is a list of those types."""
    if isinstance(table, (str, os.PathLike)):
        return [absolute(table)]
    if isinstance(table, (list, tuple)) and table and all(isinstance(path, listed) for path in table):
        return list(map(absolute, table))
    return None


def absolute(path: str | os.PathLike[str]) -> str:
    """Return a path that means the same wherever a plan is, and after the working folder has changed."""
    path = os.fspath(path)
    return path if "://" in path else os.path.join(os.getcwd(), os.path.expanduser(path))


def write(table: Any, path: Path) -> None:
    """Write a file that is read once, so that neither packing nor statistics would pay."""
    pq.write_table(table, path, compression="none", use_dictionary=False, write_statistics=False, store_schema=False)


class _Frame:
    """A frame's columns by name, with those first that have a role."""

    def __init__(self, frame: Any, roles: Callable[[list[Any]], Mapping[str, Hashable]]) -> None:
        self.library = frames.library_of(frame)
        self.columns: dict[str, Column] = {}
        labelled = self.library.split(frame)
        labels = [label for label, _ in labelled]
        for role, label in roles(labels).items():
            if labels.count(label) != 1:
                how_many = "several columns" if label in labels else "no column"
                raise Error(f"the frame has {how_many} {label!r} for {role}; its columns are {labels}")
            if str(label) in self.columns:
                raise Error(f"the column {label!r} cannot be {role} too")
            try:
                self._add(label, labelled[labels.index(label)][1])
            except _UNREADABLE as error:
                raise Error(f"the column {label!r} must have values of one plain type, such as str: {error}") from None
        for label, column in labelled:
            if str(label) not in self.columns and labels.count(label) == 1:
                # A column that the engine could not use either, such as one of lists, need not stop the others.
                with contextlib.suppress(*_UNREADABLE):
                    if pa.types.is_nested(self._add(label, column).type):
                        del self.columns[str(label)]

    def _add(self, label: Hashable, column: Any) -> Any:
        values, dtypes = self.library.read(column)
        self.columns[str(label)] = column = Column(plain(values), dtypes)
        return column.values


def _vertices(table: Any) -> _Frame:
    """Take a frame whose ids are in its column "id" or else its first, or take ids alone."""
    if isinstance(table, (list, tuple, Set, range)) or getattr(table, "ndim", 2) == 1 or hasattr(table, "to_frame"):
        series = hasattr(table, "to_frame")
        table = table.to_frame(name="id") if series else pa.table({"id": frames.array(table)})
        if hasattr(table, "reset_index"):
            table = table.reset_index(drop=True)
    if isinstance(library := frames.library_of(table), frames.Pandas) and "id" not in table:
        index = table.index
        if all(name is None for name in index.names) and not isinstance(index, library.pd.RangeIndex):
            raise Error(
                "the ids of the vertices could be their index or their first column; "
                "call rename_axis('id') for the index, or reset_index(drop=True) for the column"
            )
    return _Frame(table, lambda labels: {"the id": "id" if "id" in labels or not labels else labels[0]})


class Tables:
    """The tables of a graph. Frames are copied to files at once, so a later change to one does not show."""

    def __init__(
        self,
        edges: Any,
        roles: Mapping[str, Hashable],
        vertices: Any,
        kinds: Sequence[str] | None,
        library: str | None,
        reading: Mapping[str, Any],
    ) -> None:
        if kinds is not None and (isinstance(kinds, str) or len(kinds) != 2):
            raise Error(f"kinds is {kinds!r}, but must be those of the source and the target, as ('user', 'film')")
        ends = list(kinds or ["", ""])
        by_kind = vertices if isinstance(vertices, Mapping) else {} if vertices is None else {ends[0]: vertices}
        if not set(by_kind) <= set(ends) or (by_kind and by_kind is not vertices and ends[0] != ends[1]):
            want = f"a dict with a table for {' or '.join(ends)}" if kinds else "one table, as there are no kinds"
            raise Error(f"vertices must be {want}")
        self.edges: dict[str, Any] = {"kinds": kinds, **reading}
        self.vertices = [{"kind": kind or None, "missing": reading.get("missing")} for kind in by_kind]
        self.rows: int | None = None
        """The number of the edges' rows, if they came as a frame."""
        self.frames: dict[str, str] = {}
        """What to call each frame's file in an error."""
        self._columns: dict[str, Column] = {}

        held: list[tuple[dict[str, Any], _Frame, list[str]]] = []  # with the kind of each leading column of ids
        if paths := _paths(edges, (str, os.PathLike)):
            if roles and not {"source", "target"} <= roles.keys():
                raise Error("name both the source and the target of a file, or neither")
            self.edges = {"columns": [str(label) for label in roles.values()] or None, **self.edges, "input": paths}
        else:
            frame = _Frame(edges, lambda _: {"source": "source", "target": "target", **roles})
            self.rows = len(next(iter(frame.columns.values())).values)
            self.edges["columns"] = [_position(i, frame) for i in range(1, 4 if "weight" in roles else 3)]
            held.append((self.edges, frame, ends))
        for section, (kind, table) in zip(self.vertices, by_kind.items()):
            if paths := _paths(table, (os.PathLike,)):  # A list of strings is one of ids.
                section["input"] = paths
            else:
                held.append((section, _vertices(table), [kind]))

        self.library = held[0][1].library if held and not library else frames.library_named(library)
        spellings = _spellings(held, self.library)
        self.ids = Ids(self.library, spellings if len(held) == 1 + len(by_kind) else {})
        if not held:
            return
        self._scratch = Scratch()
        try:
            for section, frame, leading in held:
                self._write(section, frame, [spellings[kind] for kind in leading])
        except BaseException:
            self._scratch.remove()  # A notebook keeps the traceback, and with it this object.
            raise

    def __reduce__(self) -> str:
        raise TypeError("a graph's files belong to this process; pass on the path of graph.save(path)")

    def stamps(self) -> set[tuple[object, ...]]:
        """Return a value that changes when a local file of the tables is changed, added or removed."""
        inputs = (section["input"] for section in (self.edges, *self.vertices))
        patterns = [path for paths in inputs if isinstance(paths, list) for path in paths if "://" not in path]
        found = [path for one in patterns for path in ([one] if os.path.exists(one) else glob.glob(one))]
        below = [path for one in found for path in glob.glob(glob.escape(one) + "/**", recursive=True)]
        stamps: set[tuple[object, ...]] = set()
        for path in found + below:
            with contextlib.suppress(OSError):  # The job will say what is wrong with it.
                stat = os.stat(path)
                stamps.add((path, stat.st_ino, stat.st_size, stat.st_ctime_ns))
        return stamps

    def _write(self, section: dict[str, Any], frame: _Frame, spellings: Sequence[Spelling]) -> None:
        arrays = {name: column.values for name, column in frame.columns.items()}
        ids = {name: spelling.spell(arrays[name]) for name, spelling in zip(arrays, spellings)}
        for name, values in arrays.items():
            # A duration's own unit is an accident of its library.
            if section is self.edges and pa.types.is_duration(values.type):
                arrays[name] = pc.divide(values, pa.scalar(1, pa.duration("s")))
        # A frame has nulls of its own, so NA is a name. But to say so would also let those nulls pass.
        if section.get("missing") is None and not any(map(_has_gaps, ids.values())):
            section["missing"] = ""
        path = section["input"] = self._scratch.path / f"{len(self.frames)}.parquet"
        self.frames[str(path)] = "the frame of " + ("edges" if section is self.edges else "vertices")
        write(pa.table({**arrays, **ids}), path)
        if section is not self.edges:
            for name, (values, dtypes) in list(frame.columns.items())[1:]:
                if "binary" not in str(values.type):  # The bytes of "0xff" would not be those that went in.
                    self._columns[name] = Column(pa.nulls(0, values.type), _own(dtypes, frame, self.library))

    def restore(self, result: Any, ids: set[str], kinded: bool) -> Any:
        """Return a result as a frame, with the types that its ids and its vertices' columns came with."""
        columns: dict[str, Any] = {}
        for name, values in zip(result.column_names, result.columns):
            if name in ids:
                for key, column in self.ids.restore(name, values, kinded).items():
                    while key != name and key in result.column_names:
                        key = "id_" + key
                    columns[key] = column
                continue
            column = Column(values)
            if (like := self._columns.get(name)) is not None:
                with contextlib.suppress(pa.ArrowException):  # Some, such as UUIDs, stay as the engine spells them.
                    column = Column(values.cast(like.values.type), like.dtypes)
            columns[name] = self.library.restore(column)
        return self.library.join(columns)


def _spellings(held: Sequence[tuple[Any, _Frame, list[str]]], library: Arrow) -> dict[str, Spelling]:
    """Return how to spell the ids of each kind. Kinds share one spelling if they can, so that one column holds all."""
    by_kind: dict[str, dict[str, Column]] = {}
    for i, (_, frame, kinds) in enumerate(held):
        for kind, (name, (values, dtypes)) in zip(kinds, frame.columns.items()):
            by_kind.setdefault(kind, {})[f"{name!r} of the vertices" if i else repr(name)] = Column(
                values, _own(dtypes, frame, library)
            )
    every = [column for columns in by_kind.values() for column in columns.values()]
    if every and (shared := common_type([column.values for column in every])) is not None:
        return dict.fromkeys(by_kind, Spelling(every, shared))
    spellings = {}
    for kind, columns in by_kind.items():
        if (of := common_type([column.values for column in columns.values()])) is None:
            types = ", ".join(f"{name} is {column.values.type}" for name, column in columns.items())
            raise Error(f"the ids differ in type: {types}; give them one type, or name their kinds with kinds=")
        spellings[kind] = Spelling(list(columns.values()), of)
    return spellings


def _own(dtypes: Sequence[Any], frame: _Frame, library: Arrow) -> Sequence[Any]:
    """One library's types mean nothing to another."""
    return dtypes if type(frame.library) is type(library) else [None]


def _position(number: int, frame: _Frame) -> str:
    """Spell a column's position so that it is no column's name."""
    text = str(number)
    while text in frame.columns:
        text = "0" + text
    return text


def _has_gaps(ids: Any) -> bool:
    return bool(ids.null_count) or (frames.is_text(ids.type) and pc.min(pc.binary_length(ids)).as_py() == 0)
