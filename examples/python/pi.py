"""Estimate pi by throwing darts at a square and counting those that land in its quarter circle.

bspctl submit pi.py --tasks 4 -- --darts 10000000
"""

import argparse
import operator
import random

import lockstep


def run(peer: lockstep.Peer) -> None:
    """Throw this task's share of the darts."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--darts", type=int, default=1_000_000)
    darts = parser.parse_args().darts
    if darts < 1:
        raise lockstep.Error("--darts must be at least 1")

    # A task that runs again must throw the same darts, so its rank is the seed.
    throw = random.Random(peer.rank).random
    hits = sum(throw() ** 2 + throw() ** 2 < 1 for _ in range(peer.rank, darts, peer.size))
    hits = peer.all_reduce(hits, operator.add)
    if peer.rank == 0:
        peer.print(4 * hits / darts)


if __name__ == "__main__":
    lockstep.main(run)
