"""Group points around k centres by Lloyd's method. It gives the same bytes as examples/kmeans, in Go.

bspctl submit kmeans.py --input points.csv --iterations 100 -- --k 3
"""

from __future__ import annotations

import argparse
import itertools
import math
from dataclasses import dataclass

import lockstep

Vector = list[float]


@dataclass
class State:
    """What one superstep leaves for the next."""

    centres: list[Vector]


def run(peer: lockstep.Peer) -> None:
    """Write a line for each centre: how many points it has, and then its coordinates."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--k", type=int, default=2)
    parser.add_argument("--iterations", type=int, default=peer.settings.get("iterations", 100))
    args = parser.parse_args()
    if args.k < 1 or args.iterations < 1:
        raise lockstep.Error("--k and --iterations must be at least 1")
    points = read(peer)
    state = State(spread(peer, points, args.k))

    # For each centre, totals has the number of its points and then the sums of their coordinates.
    zeros = [[0.0] * (1 + len(centre)) for centre in state.centres]
    totals = peer.aggregator("totals", zeros, lambda a, b: list(map(add, a, b)))
    for step in peer.supersteps(state):
        if step > 0:
            before, state.centres = state.centres, list(map(mean, totals.value, state.centres))
            if state.centres == before or step == args.iterations:
                peer.summarize("converged", str(state.centres == before).lower())
                break
        sums = list(zeros)
        for point in points:
            i, _ = nearest(state.centres, point)
            sums[i] = add(sums[i], [1.0, *point])
        totals.add(sums)

    if peer.rank == 0:
        for total, centre in zip(totals.value, state.centres):
            peer.print(int(total[0]), *(f"{x:.9g}" for x in centre), sep="\t")


def read(peer: lockstep.Peer) -> list[Vector]:
    """Read points whose numbers are separated by commas or blanks, below an optional header."""
    peer.phase("load")
    points: list[Vector] = []
    for line in peer.lines:
        fields = line.split("," if "," in line else None)
        point = [x for x in map(number, fields) if math.isfinite(x)]
        if not fields or (peer.lines.first and not point):
            continue
        if len(point) < len(fields):
            raise peer.lines.error(f"{line[:40]!r} is not a row of numbers")
        if points and len(point) != len(points[0]):
            raise peer.lines.error(f"the row has {len(point)} numbers, and earlier ones have {len(points[0])}")
        points.append(point)
    widths = set(peer.all_gather(len(points[0]) if points else 0)) - {0}
    if len(widths) != 1:
        raise lockstep.Error(f"--input must have rows of one width, and has the widths {sorted(widths)}")
    peer.phase("compute")
    return points


def number(field: str) -> float:
    """Return the value of a field, or NaN."""
    try:
        return float(field)
    except ValueError:
        return math.nan


def spread(peer: lockstep.Peer, points: list[Vector], k: int) -> list[Vector]:
    """Pick the first centres: the first point, and then each time the one farthest from those picked."""
    centres: list[Vector] = []

    def distance(point: Vector) -> float:
        return nearest(centres, point)[1]

    for _ in range(k):
        own = [max(points, key=distance)] if points else []
        best = max(itertools.chain(*peer.all_gather(own)), key=distance)
        if best in centres:
            raise lockstep.Error(f"there are only {len(centres)} different points for {k} centres")
        centres.append(best)
    return centres


def nearest(centres: list[Vector], point: Vector) -> tuple[int, float]:
    """Return the index of the centre nearest to a point, and the square of its distance."""
    index, least = 0, math.inf
    for i, centre in enumerate(centres):
        distance = 0.0
        for x, c in zip(point, centre):  # sum() rounds differently from one Python to another.
            distance += (x - c) * (x - c)
        if distance < least:
            index, least = i, distance
    return index, least


def mean(total: Vector, centre: Vector) -> Vector:
    """Return where a centre moves to. One without points stays."""
    return [x / total[0] for x in total[1:]] if total[0] else centre


def add(a: Vector, b: Vector) -> Vector:
    """Return the sum of two vectors."""
    return [x + y for x, y in zip(a, b)]


if __name__ == "__main__":
    lockstep.main(run)
