# /// script
# requires-python = ">=3.10"
# dependencies = ["numpy"]
# ///
"""Find the greatest eigenvalue of a dense matrix of positive numbers, by the power method.

    bspctl submit eigenvalue.py --input matrix.txt --tasks 3

The input is one file, with a row of the matrix on each line. Each task multiplies the rows of its own split.
"""

from types import SimpleNamespace

import lockstep
import numpy as np


def run(peer: lockstep.Peer) -> None:
    """Write the eigenvalue, once the vector has stopped changing."""
    rows = [np.array(line.split(), float) for line in peer.lines if line.strip()]
    size = sum(peer.all_gather(len(rows)))
    if size == 0 or any(len(row) != size or not (row > 0).all() for row in rows):
        raise lockstep.Error("the input must be a square matrix of positive numbers")
    block = np.reshape(rows, (len(rows), size))

    state = SimpleNamespace(vector=np.full(size, 1 / size), value=0.0)
    for _ in peer.supersteps(state):
        product = np.concatenate(peer.all_gather(block @ state.vector))
        before, state.value = state.vector, product.sum()
        state.vector = product / state.value
        if np.abs(state.vector - before).sum() < 1e-12:
            peer.vote_to_halt()
    if peer.rank == 0:
        peer.print(f"{state.value:.9g}")


if __name__ == "__main__":
    lockstep.main(run)
