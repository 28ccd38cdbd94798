"""Ask questions of large graphs, and write bulk synchronous parallel programs.

    graph = lockstep.Graph(frame, source="payer", target="payee", weight="amount")
    ranks = graph.pagerank()

A program of your own runs as a task of a job:

    import lockstep

    def run(peer: lockstep.Peer) -> None:
        ranks: lockstep.Queue[int] = peer.queue("ranks")
        ranks.send_all(peer.rank)
        peer.sync()
        peer.print("task", peer.rank, "heard from", len(ranks))

    if __name__ == "__main__":
        lockstep.main(run)

Run it with `bspctl submit program.py --tasks 3`, which supplies this package.
"""

import importlib
import sys
from typing import TYPE_CHECKING

if sys.version_info < (3, 9):  # noqa: UP036 (A groom runs whichever python3 it has.)
    sys.exit(f"Lockstep needs Python 3.9 or later, and {sys.executable} is {sys.version.split()[0]}")

from ._errors import Error
from ._lines import Lines
from ._main import main
from ._peer import Peer
from ._ports import Aggregator, Queue

__all__ = ["Aggregator", "Error", "Lines", "Peer", "Queue", "main"]

if TYPE_CHECKING:
    from .graphs import Cluster, Graph, Job, JobError, Size, connect

    __all__ += ["Cluster", "Graph", "Job", "JobError", "Size", "connect"]
    __version__: str
else:
    _GRAPHS = ["Cluster", "Graph", "Job", "JobError", "Size", "connect"]

    def __getattr__(name: str) -> object:
        """Graphs need pyarrow, which a groom need not have, so they are imported when they are first named."""
        if name == "__version__":
            return importlib.import_module("._bspctl", __name__).version()
        if name in _GRAPHS:
            return getattr(importlib.import_module(".graphs", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> "list[str]":
        return __all__ + _GRAPHS
