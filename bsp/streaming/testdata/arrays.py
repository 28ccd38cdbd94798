"""The programs of arrays_test.go. The first argument names one."""

from __future__ import annotations

import operator
import pickle
import tracemalloc
from typing import Any

import lockstep
import numpy as np
from lockstep import _state
from lockstep._digest import digest


def _kinds(seed: int) -> list[Any]:
    table = np.arange(seed, seed + 30_000.0).reshape(100, 300)
    frozen = table.copy()
    frozen.flags.writeable = False
    odd = np.full(70_001, seed, np.uint8)
    return [
        odd,
        table,
        table.T,
        table[:, ::2],
        frozen,
        table[0].copy(),
        np.zeros((0, 3)),
        np.array([seed, "a"], object),
    ]


def _same(got: list[Any], want: list[Any]) -> bool:
    def look(a: Any) -> object:
        return a.dtype, a.shape, a.tolist(), a.flags.aligned, a.flags.writeable

    return list(map(look, got)) == list(map(look, want))


def _travel(peer: lockstep.Peer) -> None:
    other, queue = 1 - peer.rank, peer.queue("arrays")
    total = peer.aggregator("total", np.zeros(10_000), operator.iadd)
    state: dict[str, Any] = {"kinds": _kinds(peer.rank), "sum": np.zeros(10_000)}
    for step in peer.supersteps(state):
        if step > 0:
            for _ in range(2):  # What one pass changes, the next does not see.
                before, got, after = (message for _, message in queue)
                assert (before, after, len(queue)) == ("before", "after", 3) and _same(got, _kinds(other + step))
                got[1] += 1
        state["sum"] += total.value
        if step == 3:
            break
        total.add(np.ones(10_000))
        sent = _kinds(peer.rank + step + 1)
        queue.send(other, "before")
        queue.send(other, sent)
        sent[1] += 1  # It was copied when it was sent.
        queue.send(other, "after")
    assert len(list(queue)) == 3 and _same(state["kinds"], _kinds(peer.rank))
    assert _same(peer.all_gather(_kinds(peer.rank))[other], _kinds(other))
    peer.print(np.unique(state["sum"]))


def _copies(peer: lockstep.Peer) -> None:
    """Print how many arrays' worth of memory was taken, at the most, up to each step."""
    state, queue = {"array": np.ones(1 << 20)}, peer.queue("arrays")

    def report(what: str) -> None:
        peer.print(what, round(tracemalloc.get_traced_memory()[1] / state["array"].nbytes))

    tracemalloc.start()
    peer._pipes.write("gather", _state.save([state]), name="state")
    digest(state)
    report("saved")
    _state.restore([state], peer._pipes.read()[1])
    report("restored")
    tracemalloc.clear_traces()
    queue.send(0, state["array"])
    report("sent")
    peer.sync()
    ((_, array),) = queue
    report(f"received {array.sum():.0f}")


def _plain(peer: lockstep.Peer) -> None:
    """Open a state as the first release saved it: a pickle with its arrays inside."""
    peer._pipes.write("gather", pickle.dumps({"array": np.arange(20_000)}, 5), name="state")
    state: dict[str, Any] = {}
    _state.restore([state], peer._pipes.read()[1])
    peer.print(state["array"].sum())


if __name__ == "__main__":
    lockstep.main(lambda peer: globals()["_" + peer.args[0]](peer))
