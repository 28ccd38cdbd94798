"""The programs of python_test.go. The first argument names one."""

from __future__ import annotations

import csv
import operator
import os
import signal
import subprocess
import sys
import time
from collections import deque
from dataclasses import dataclass, field

import lockstep

print("a stray print at import")


@dataclass
class _State:
    heard: list[tuple[int, str]] = field(default_factory=list)


def _loop(peer: lockstep.Peer) -> None:
    words: lockstep.Queue[list[str]] = peer.queue("words")
    ranks = peer.aggregator("ranks", "", operator.add)
    peer.print("before", peer.rank)
    peer.count("before")
    words.send_all(["early"])
    state = _State()
    for step in peer.supersteps(state):
        state.heard += [(sender, word) for sender, (word,) in words]
        peer.print(step, peer.superstep, len(words), repr(ranks.value))
        peer.count("turns")
        ranks.add(str(peer.rank))
        if step == 1:
            message = ["one"]
            words.send(1 - peer.rank, message)
            message[0] = "changed"
            words.send_batch(1 - peer.rank, [["two"], ["three"]])
        os.write(1, b"a stray write, with no line end")
        peer.vote_to_halt()
    peer.print(state.heard, ranks.value)


def _forgetful(peer: lockstep.Peer) -> None:
    turns = 0
    for step in peer.supersteps():
        turns += step + 1
        if step == 1:
            break
    peer.print(turns)


def _surroundings(peer: lockstep.Peer) -> None:
    peer.print(peer.size, sys.argv[2:], peer.args[1:], peer.settings, peer.output_format, peer.begins_file)
    peer.print(peer.all_gather(peer.rank), peer.all_reduce("ab"[peer.rank], operator.add), peer.broadcast(1, peer.rank))
    peer.print(len(set(peer.all_gather(hash("key")))), peer.side_file("input").read_text(), repr(sys.stdin.read()))
    csv.writer(peer, lineterminator="\n").writerow(["é", "a,b"])
    peer.summarize("mood", 7)


def _flood(peer: lockstep.Peer) -> None:
    numbers: lockstep.Queue[int] = peer.queue("numbers")
    for n in range(30_000):
        numbers.send_all(n)
    numbers.send_batch(0, range(30_000, 300_000))
    peer.sync()
    count = 300_000 if peer.rank == 0 else 30_000
    peer.print(list(numbers) == [(sender, n) for sender in range(peer.size) for n in range(count)])
    peer.sync()
    peer.print(len(numbers), end="")
    peer.print()


def _lines(peer: lockstep.Peer) -> None:
    for _ in peer.lines:
        break
    for line in peer.lines:
        if line == "bad":
            raise peer.lines.error("no good")
        peer.print("*" * peer.lines.first + line)


def _fault(peer: lockstep.Peer) -> None:
    for step in peer.supersteps():
        peer.count("share", 1 // (peer.rank * step - 2))


def _refusal(peer: lockstep.Peer) -> None:
    peer.sync()
    raise lockstep.Error(f"task {peer.rank} says no")


def _mismatch(peer: lockstep.Peer) -> None:
    peer.broadcast(peer.rank, 0)


def _lossy_state(peer: lockstep.Peer) -> None:
    next(peer.supersteps(deque()))


def _unsaveable_state(peer: lockstep.Peer) -> None:
    state: dict[str, object] = {}
    for _ in peer.supersteps(state):
        state["numbers"] = (n for n in range(3))


def _stages(peer: lockstep.Peer) -> None:
    words: lockstep.Queue[set[str]] = peer.queue("words")
    first: dict[str, set[str]] = {"seen": set()}
    kept = peer.supersteps(first)  # It is never closed.
    for step in kept:
        first["seen"] |= {word for _, some in words for word in some}
        words.send_all({f"{peer.rank}-{step}-{n}" for n in range(9)})
        if step == 2:
            break
    outer = _State()
    for level in peer.supersteps(outer):
        inner = {"left": 2, "heard": outer.heard}
        for _ in peer.supersteps(inner):
            outer.heard.append((level, "inner"))
            peer.print(level, inner["left"], inner["heard"] is outer.heard)
            inner["left"] = int(str(inner["left"])) - 1
            if inner["left"] == 0 and level == 0:
                break
            if inner["left"] == 0:
                peer.vote_to_halt()
        if level == 1:
            break
    peer.queue("wrods").send(0, "lost")
    peer.print(len(first["seen"]), len(outer.heard))


def _undeclared(peer: lockstep.Peer) -> None:
    n, state = 0, {"sum": 0}
    for step in peer.supersteps(state):
        n += 1  # noqa: SIM113 (This is the mistake.)
        if peer.args[1] == "state":
            state["sum"] += n
        else:
            peer.queue("numbers").send(0, n)
        if step == 5:
            break


def _exit(_: lockstep.Peer) -> None:
    sys.exit("last words")


def _killed(_: lockstep.Peer) -> None:
    # The grandchild keeps every pipe open until the bridge lets go of its own ends.
    subprocess.Popen(["cat"], stdin=5, pass_fds=(3, 4))
    os.kill(os.getpid(), signal.SIGKILL)


def _sleep(_: lockstep.Peer) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    print("asleep as", os.getpid())
    time.sleep(600)


if __name__ == "__main__":
    lockstep.main(lambda peer: globals()["_" + peer.args[0]](peer), random="random" in sys.argv)
