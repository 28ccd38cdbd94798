"""A backend for NetworkX: `nx.pagerank(G, backend="lockstep")`.

Each function has the name and the parameters of NetworkX's own, which fills in the defaults. It raises
NotImplementedError to decline a call, and does so before it reads an iterator, which NetworkX may yet need.

NetworkX imports this package while it is itself being imported, so the functions are imported when first named.
"""

from __future__ import annotations

import importlib
from typing import Any

from .info import FUNCTIONS

# On fewer nodes, NetworkX is often done before a job would have started.
_WORTH_A_JOB = 5000


class _Backend:
    """What NetworkX asks of a backend."""

    def __getattr__(self, name: str) -> Any:
        for module, names in FUNCTIONS.items():
            if name in names:
                return getattr(importlib.import_module(f".{module}", __name__), name)
        raise AttributeError(name)

    def convert_from_nx(self, graph: Any, **_: object) -> object:
        from .converted import Converted

        return Converted(graph)

    def convert_to_nx(self, value: Any, **_: object) -> object:
        return value.original if getattr(value, "__networkx_backend__", None) == "lockstep" else value

    def should_run(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool | str:
        """Say why not, where the caller has left the choice to `nx.config.backend_priority`."""
        if name in FUNCTIONS["components"] + FUNCTIONS["searches"] or name.endswith("degree_centrality"):
            return "converting the graph takes as long as NetworkX's own answer"
        return len(args[0] if args else kwargs["G"]) >= _WORTH_A_JOB or "the graph is small"


Backend = _Backend()
