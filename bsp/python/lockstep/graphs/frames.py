"""Takes the frames of pandas, Polars and Arrow apart into Arrow's arrays, and puts results together again."""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import uuid
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from .._errors import Error


class Column(NamedTuple):
    """Some values, and the types that they have in the user's library, in each column that they came from."""

    values: Any
    dtypes: Sequence[Any] = ()


def array(values: Any, of: Any = None) -> Any:
    """Return a series or a list as an array. NaN is a null, and older releases of pyarrow need help with UUIDs."""
    try:
        return pa.array(values, of, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        if not any(isinstance(one, uuid.UUID) for one in values):
            raise
        return pa.array([one.bytes if isinstance(one, uuid.UUID) else one for one in values], pa.uuid())


class Arrow:
    """Arrow's tables, and whatever can be read as one."""

    def split(self, frame: Any) -> list[tuple[Any, Any]]:
        """Return a frame's columns with their names."""
        table = pa.table(frame)
        return list(zip(table.column_names, table.columns))

    def read(self, column: Any) -> Column:
        """Convert one of those columns."""
        return Column(column, [column.type])

    def restore(self, column: Column) -> Any:
        """Convert a column back. It gets the type that it came with, if it came with only one."""
        dtype = _only(column.dtypes)
        if not isinstance(dtype, pa.DataType):
            return column.values
        if not pa.types.is_dictionary(dtype):
            return column.values.cast(dtype)
        coded = column.values.cast(dtype.value_type).combine_chunks().dictionary_encode()
        with contextlib.suppress(pa.ArrowInvalid):  # Both ends together may need wider indices than either.
            return coded.cast(dtype)
        return coded

    def mix(self, parts: Sequence[Any], texts: Any) -> Any:
        """Return one column for ids of several types. Each row has its id in one of the parts, and as text."""
        return self.restore(Column(texts))

    def join(self, columns: dict[str, Any]) -> Any:
        """Return a frame."""
        return pa.table(columns)


class Pandas(Arrow):
    """The frames of pandas."""

    def __init__(self) -> None:
        self.pd: Any = importlib.import_module("pandas")

    def split(self, frame: Any) -> list[tuple[Any, Any]]:
        """The named levels of the index come first, as after groupby."""
        levels = [(i, name) for i, name in enumerate(frame.index.names) if name is not None and name not in frame]
        return [(name, frame.index.get_level_values(i)) for i, name in levels] + list(frame.items())

    def read(self, column: Any) -> Column:
        """See Arrow.read."""
        return Column(pa.table({"": array(column)})[0], [column.dtype])

    def restore(self, column: Column) -> Any:
        """Categories are joined, and integers with nulls stay integers."""
        pd, values, dtypes = self.pd, column.values, column.dtypes
        if dtypes and all(isinstance(dtype, pd.CategoricalDtype) for dtype in dtypes):
            union = dtypes[0].categories.append([dtype.categories for dtype in dtypes[1:]]).unique()
            plain = self.restore(Column(values, [union.dtype]))
            return plain.astype(_only(dtypes) or pd.CategoricalDtype(union))
        dtype = _only(dtypes)
        if hasattr(dtype, "__from_arrow__"):
            return pd.Series(dtype.__from_arrow__(values))
        if dtype is not None and getattr(dtype, "kind", "") == "O":
            return pd.Series(_objects(values), dtype=object)
        if values.null_count and pa.types.is_integer(values.type):  # Floats would round the large ones.
            nullable = str(values.type).replace("uint", "UInt").replace("int", "Int")
            return pd.Series(pd.api.types.pandas_dtype(nullable).__from_arrow__(values))
        return values.to_pandas()

    def mix(self, parts: Sequence[Any], texts: Any) -> Any:
        """Each id keeps its own type, as an object."""
        rows = zip(*(part.to_pylist() for part in parts))
        return self.pd.Series([next((one for one in row if one is not None), None) for row in rows], dtype=object)

    def join(self, columns: dict[str, Any]) -> Any:
        """The columns are copied, since Arrow's may not be written to."""
        return self.pd.DataFrame(columns, copy=True)


class Polars(Arrow):
    """The frames of Polars. A lazy one is collected, and its results are lazy."""

    def __init__(self, lazy: bool = False) -> None:
        self.pl: Any = importlib.import_module("polars")
        self.lazy = lazy

    def split(self, frame: Any) -> list[tuple[Any, Any]]:
        """See Arrow.split."""
        return [(series.name, series) for series in frame.lazy().collect()]

    def read(self, column: Any) -> Column:
        """Arrow would see only the addresses of objects."""
        values = array(column.to_list()) if column.dtype == self.pl.Object else column.to_arrow()
        return Column(pa.chunked_array([values]), [column.dtype])

    def restore(self, column: Column) -> Any:
        """See Arrow.restore."""
        pl, dtype = self.pl, _only(column.dtypes)
        if dtype == pl.Object:
            return pl.Series(column.values.to_pylist(), dtype=dtype)
        series = pl.from_arrow(column.values)
        return series.cast(dtype) if isinstance(dtype, pl.DataType) else series

    def join(self, columns: dict[str, Any]) -> Any:
        """See Arrow.join."""
        return (self.pl.LazyFrame if self.lazy else self.pl.DataFrame)(columns)


def _only(dtypes: Iterable[Any]) -> Any:
    first, *rest = list(dtypes) or [None]
    return first if all(type(other) is type(first) and other == first for other in rest) else None


def _objects(values: Any) -> Any:
    return values.to_numpy() if is_text(values.type) else values.to_pylist()


def is_text(of: Any) -> bool:
    """Report whether an Arrow type is one of the strings."""
    return of in (pa.string(), pa.large_string(), pa.string_view())


def library_of(frame: Any) -> Arrow:
    """Return the library that a frame belongs to."""
    for base in type(frame).__mro__:
        home = base.__module__.partition(".")[0]
        if home == "pandas" and base.__name__ == "DataFrame":
            return Pandas()
        if home == "polars" and base.__name__ in ("DataFrame", "LazyFrame"):
            return Polars(lazy=base.__name__ == "LazyFrame")
    if not hasattr(frame, "__arrow_c_stream__") or not (hasattr(frame, "schema") or hasattr(frame, "columns")):
        raise TypeError(f"want a pandas, Polars or Arrow frame, a path or a URL, and not a {type(frame).__name__}")
    return Arrow()


def library_named(name: str | None) -> Arrow:
    """Return a library by name, or else the first that is installed."""
    libraries: dict[str, type[Arrow]] = {"pandas": Pandas, "polars": Polars, "pyarrow": Arrow}
    name = name or next(name for name in libraries if importlib.util.find_spec(name))
    if name not in libraries:
        raise Error(f"frames is {name!r}, but must be one of {', '.join(libraries)}")
    return libraries[name]()
