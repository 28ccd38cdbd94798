"""Write bulk synchronous parallel programs for Lockstep.

    import lockstep

    def run(peer: lockstep.Peer) -> None:
        ranks: lockstep.Queue[int] = peer.queue("ranks")
        ranks.send_all(peer.rank)
        peer.sync()
        peer.print("task", peer.rank, "heard from", len(ranks))

    if __name__ == "__main__":
        lockstep.main(run)

Run it with `bspctl submit program.py --tasks 3`, which supplies this package. Installing it serves editors
and type checkers.
"""

import sys

if sys.version_info < (3, 9):  # noqa: UP036 (A groom runs whichever python3 it has.)
    sys.exit(f"Lockstep needs Python 3.9 or later, and {sys.executable} is {sys.version.split()[0]}")

from ._errors import Error
from ._lines import Lines
from ._main import main
from ._peer import Peer
from ._ports import Aggregator, Queue

__all__ = ["Aggregator", "Error", "Lines", "Peer", "Queue", "main"]
