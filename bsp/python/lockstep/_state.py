"""A loop's state as bytes. It is restored in place, since the program holds the object."""

from __future__ import annotations

import dataclasses
import io
import pickle
from types import SimpleNamespace
from typing import Any

from ._errors import Error
from ._pickled import PROTOCOL, Arrays, Pickled


def save(states: list[object]) -> Pickled:
    """Pickle the states of nested loops one after another, so that what they share is shared when restored."""
    saved, arrays = io.BytesIO(), Arrays()
    pickler = pickle.Pickler(saved, PROTOCOL, buffer_callback=arrays.set_aside)
    for variables in [_variables(state) for state in states]:
        try:
            pickler.dump(variables)
        except (pickle.PicklingError, TypeError, AttributeError) as cause:
            raise Error(f"the state of supersteps cannot be checkpointed: {cause}") from cause
    return Pickled(saved.getvalue(), arrays)


def restore(states: list[object], saved: Pickled) -> None:
    unpickler = pickle.Unpickler(io.BytesIO(saved.stream), buffers=saved.arrays)
    for state in states:
        variables = _variables(state)
        restored = unpickler.load()
        variables.clear()
        variables.update(restored)
        if dataclasses.is_dataclass(state):  # One with slots gave a copy.
            for name, value in variables.items():
                object.__setattr__(state, name, value)


def _variables(state: object) -> dict[Any, Any]:
    # Other objects may keep part of their state where it would be silently lost.
    if isinstance(state, dict):
        return state
    if isinstance(state, SimpleNamespace):
        return vars(state)
    if dataclasses.is_dataclass(state) and not isinstance(state, type):
        fields = {f.name: getattr(state, f.name) for f in dataclasses.fields(state) if hasattr(state, f.name)}
        return {**fields, **getattr(state, "__dict__", {})}
    raise Error(f"the state of supersteps must be a dataclass, a SimpleNamespace or a dict, not {type(state).__name__}")
