"""Spells a plan as TOML, and says which columns of its result hold ids."""

from __future__ import annotations

import numbers
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .programs import COLUMNS, ROWS

Section = Mapping[str, Any]

_ID_COLUMN = re.compile(r"id|source|target|parent|other|next|component|community")


def toml(top: Section, **sections: Sequence[Section]) -> str:
    """Return a plan with some keys at its top, and the sections of each sort. A key that is None is left out."""
    return _keys(top) + "".join(f"[[{sort}]]\n{_keys(one)}" for sort, all_ in sections.items() for one in all_)


def _keys(section: Section) -> str:
    return "".join(f"{_text(key)} = {_value(key, value)}\n" for key, value in section.items() if value is not None)


def _value(key: str, value: Any) -> str:
    """Every value is a flag's in the end, so all are written as text."""
    if isinstance(value, (str, os.PathLike)):
        return _text(os.fspath(value))
    if hasattr(value, "tolist"):  # numpy's arrays and scalars
        value = value.tolist()
    if isinstance(value, numbers.Real):
        return _text(str(value).lower())
    if isinstance(value, Iterable) and not isinstance(value, (Mapping, bytes)):
        return "[" + ", ".join(_value(key, item) for item in value) + "]"
    raise TypeError(f"{key} cannot be a {type(value).__name__}")


def _text(text: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f\x7f]', lambda found: f"\\u{ord(found[0]):04x}", text) + '"'


def id_columns(steps: Sequence[Section], stored: set[str], names: Sequence[str]) -> set[str]:
    """Return which of a result's names are those of ids, given the plan's steps and a saved graph's columns of ids."""
    found = {"id", *stored}
    for step in steps:
        given = step.get("as") or []
        switches = {"", *(key for key, value in step.items() if str(value).lower() in ("true", "t", "1"))}
        for program in step["run"].split(",") if "run" in step else []:
            for switch, rows in ROWS.get(program, {}).items():
                if switch in switches and rows == ["step_0"]:
                    return set(names)
                if switch in switches:
                    return {name for name, column in zip(names, rows) if _ID_COLUMN.fullmatch(column)}
            columns = [
                name for switch, added in COLUMNS.get(program, {}).items() if switch in switches for name in added
            ]
            for i, column in enumerate(columns):
                if _ID_COLUMN.fullmatch(column):
                    long = f"{program}_{column}"  # as it is called where two columns would have one name
                    found.add(given[i] if i < len(given) else long if long in names else column)
    return found
