"""A loop's state as bytes. It is restored in place, since the program holds the object."""

from __future__ import annotations

import dataclasses
import pickle
from types import SimpleNamespace
from typing import Any

from ._errors import Error


def save(state: object) -> bytes:
    variables = _variables(state)
    try:
        return pickle.dumps(variables, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, TypeError, AttributeError) as cause:
        raise Error(f"the state of supersteps cannot be checkpointed: {cause}") from cause


def restore(state: object, saved: bytes) -> None:
    variables = _variables(state)
    variables.clear()
    variables.update(pickle.loads(saved))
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
