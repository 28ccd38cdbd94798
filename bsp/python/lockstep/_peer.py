from __future__ import annotations

import faulthandler
import functools
import operator
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from . import _state
from ._digest import digest
from ._errors import Error
from ._lines import Lines
from ._pickled import Pickled, dump
from ._pipes import VERSION, Header, Pipes, encode_text
from ._ports import Aggregator, Inbox, Queue, unpack

T = TypeVar("T")

_FULL_OUTPUT = 64 << 10


@dataclass(eq=False)
class _Loop:
    state: object


class Peer:
    """One task's view of its job. It belongs to the thread that was given it.

    What the program prints with the built-in `print`, or logs to standard error, goes to `bspctl job logs`.
    """

    rank: int
    """This task's number, from 0 to size - 1."""
    size: int
    """The number of tasks."""
    names: list[str]
    """The tasks' names, by rank. They are for logs: a recovery can move a task."""
    cores: int
    """This task's share of its machine's cores. Results must not depend on it."""
    superstep: int
    """The number of barriers passed."""
    args: list[str]
    """The words after -- on the job's command line. They are also in sys.argv, for argparse."""
    settings: dict[str, str]
    """The flags that `bspctl submit` passes on, such as "iterations"."""
    output_format: str
    """The format that the output's name asks for: "tsv", "csv", "jsonl", "parquet", or "" without --output."""
    begins_file: bool
    """Whether this task's part will be the start of a single output file, where a header belongs."""
    lines: Lines
    """This task's share of the input."""

    def __init__(self, pipes: Pipes, random: bool) -> None:
        job, _ = pipes.call("hello", version=VERSION, digests=not random, reads=True)
        self.rank, self.names, self.size, self.cores = job["rank"], job["names"], len(job["names"]), job["cores"]
        self.args, self.settings = sys.argv[1:], job["settings"]
        self.output_format, self.begins_file = job["output_format"], job["begins_file"]
        self.superstep = 0
        self.lines = Lines(pipes)
        if job["superstep_timeout"]:
            # The worker can report only its own stacks, which do not show where a script is stuck.
            faulthandler.register(signal.SIGTERM, all_threads=False, chain=True)

        self._pipes = pipes
        self._queues: dict[str, Queue[Any]] = {}
        self._aggregators: dict[str, Aggregator[Any]] = {}
        self._inboxes: dict[str, Inbox] = {"message": {}, "contribution": {}}
        self._counts: Counter[str] = Counter()
        self._output = bytearray()
        self._halt = False
        self._loops: list[_Loop] = []

    def queue(self, name: str) -> Queue[Any]:
        """Return the queue of a name. Tasks that use the same name talk to each other."""
        if name not in self._queues:
            self._queues[name] = Queue(self._pipes, name, self.size, self._inboxes["message"])
        return self._queues[name]

    def aggregator(self, name: str, identity: T, combine: Callable[[T, T], T]) -> Aggregator[T]:
        """Return the aggregator of a name. Combine must be associative, with identity as its neutral value."""
        if name not in self._aggregators:
            self._aggregators[name] = Aggregator(self._pipes, name, identity, combine, self._inboxes["contribution"])
        return self._aggregators[name]

    def sync(self) -> None:
        """End the superstep. It returns once every task has called it, with their messages in the queues."""
        self._barrier("sync")

    def supersteps(self, state: object = None) -> Iterator[int]:
        """Yield 0, 1, 2 and so on, with a barrier after each turn: a resumable loop.

        It ends when every task votes to halt in a turn in which no message was sent. Tasks may break out
        of it if all do so in the same turn. Loops may follow each other, and may be nested.

        The state holds all that one turn leaves for the next. It is a dataclass, a SimpleNamespace or a
        dict, of values that pickle can carry. A resumed task runs its code up to the loop again, and then
        has those values replaced by the saved ones, so reach them through the state in every turn.
        """
        loop = _Loop({} if state is None else state)
        _state.save([loop.state])  # Better to be refused now than at the first checkpoint.
        self._loops.append(loop)
        try:
            header, saved = self._barrier("loop")
            if header.get("resumed"):
                _state.restore(self._states(), saved)
            del saved  # Its arrays are the state's now, and must go when that lets go of them.
            while header["op"] == "turn":
                yield header["step"]
                self._leave(self._loops.index(loop) + 1)  # An inner loop that was left, but is still referred to.
                header, _ = self._barrier("next")
            self._loops.pop()
        except GeneratorExit:
            if loop in self._loops:
                self._leave(self._loops.index(loop))

    def vote_to_halt(self) -> None:
        """Say that this task has nothing more to do unless a message comes. It holds for this superstep."""
        self._halt = True

    def all_gather(self, value: T) -> list[T]:
        """Return every task's value, by rank.

        It is a collective, as are all_reduce and broadcast: all tasks must call the same ones in the same
        order. A collective ends no superstep and leaves the queues alone.
        """
        return self._gather("all_gather", value)

    def all_reduce(self, value: T, combine: Callable[[T, T], T]) -> T:
        """Combine every task's value, in order of rank, and return the result to all."""
        values: list[T] = self._gather("all_reduce", value)
        return functools.reduce(combine, values)

    def broadcast(self, root: int, value: T) -> T:
        """Return the value of the task of rank root."""
        if not 0 <= root < self.size:
            raise IndexError(f"broadcast: no task has rank {root} in a job of {self.size}")
        result: T = self._gather(f"broadcast from {root}", value if self.rank == root else None)[root]
        return result

    def write(self, data: str | bytes) -> None:
        """Add to this task's part of the output. Text is written as UTF-8, and csv.writer(peer) works."""
        self._output += data.encode() if isinstance(data, str) else data
        if len(self._output) >= _FULL_OUTPUT:
            self._flush_output()

    def print(self, *values: object, sep: str = " ", end: str = "\n") -> None:
        """Write a line of output, as the built-in print would."""
        self.write(sep.join(map(str, values)) + end)

    def count(self, name: str, n: int = 1) -> None:
        """Add to a counter. The job's status shows each counter's sum over all tasks."""
        self._counts[name] += operator.index(n)

    def summarize(self, name: str, value: object) -> None:
        """Set a line of the job's summary. Only calls on rank 0 count."""
        self._pipes.write("summarize", encode_text(value), name=name)

    def phase(self, phase: Literal["load", "compute", "write"]) -> None:
        """Count the task's time from now on towards a phase. A task begins in "compute"."""
        self._pipes.call("phase", name=phase)

    def side_file(self, name: str) -> Path:
        """Return the local path of a file that was submitted with --file, by its name without a folder."""
        _, path = self._pipes.call("side_file", name=name)
        if not path:
            raise Error(f"the job has no side file {name!r}: submit it with --file")
        return Path(path.decode())

    def _gather(self, name: str, value: object) -> list[Any]:
        self._pipes.write("gather", dump(value), name=name)
        bodies = [self._pipes.read()[1] for _ in range(self.size)]
        return [body.load() for body in bodies]

    def _states(self) -> list[object]:
        return [loop.state for loop in self._loops]

    def _leave(self, depth: int) -> None:
        while len(self._loops) > depth:
            self._loops.pop()
            self._pipes.queue("break")

    def _barrier(self, op: str) -> tuple[Header, Pickled]:
        """Make a request that is answered with the superstep's deliveries, and return the frame after those."""
        self._flush()
        self._pipes.write(op, halt=self._halt)
        self._halt = False
        self._clear_inboxes()
        while True:
            header, body = self._pipes.read()
            if header["op"] in self._inboxes:
                self._inboxes[header["op"]].setdefault(header["name"], []).append((header["from"], body))
            elif header["op"] == "save":
                self._pipes.write("state", _state.save(self._states()))
            elif header["op"] == "digest":
                messages = {name: list(unpack(bodies)) for name, bodies in self._inboxes["message"].items()}
                parts = self._inboxes["contribution"].items()
                totals = {name: [body.load() for _, body in bodies] for name, bodies in parts}
                self._pipes.write("state", digest([self._states(), messages, totals]))
                self._clear_inboxes()
            else:
                self.superstep = header["superstep"]
                return header, body

    def _clear_inboxes(self) -> None:
        for inbox in self._inboxes.values():
            inbox.clear()

    def _flush(self) -> None:
        for queue in self._queues.values():
            queue._flush()
        for aggregator in self._aggregators.values():
            aggregator._flush()
        for name, n in self._counts.items():
            self._pipes.write("count", name=name, count=n)
        self._counts.clear()
        self._flush_output()

    def _flush_output(self) -> None:
        if self._output:
            self._pipes.write("write", bytes(self._output))
            self._output.clear()
