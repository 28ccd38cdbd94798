"""Queues and aggregators."""

from __future__ import annotations

import operator
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ._pickled import PROTOCOL, Arrays, Buffer, Pickled, dump
from ._pipes import Pipes

T = TypeVar("T")

# What the last barrier delivered: each name's senders and bodies, in order.
Inbox = dict[str, list[tuple[int, Pickled]]]

_FULL_BATCH = 256 << 10


def unpack(bodies: Iterable[tuple[int, Pickled]]) -> Iterator[tuple[int, Any]]:
    for sender, body in bodies:
        arrays = iter(body.arrays)
        for run in pickle.loads(body.stream)[1]:
            for message in pickle.loads(run, buffers=arrays):
                yield sender, message


@dataclass
class _Batch:
    runs: list[bytes] = field(default_factory=list)  # Each is a pickled list of messages.
    count: int = 0
    size: int = 0


class Queue(Generic[T]):
    """Carries messages between tasks. One that is sent in a superstep can be read throughout the next.

    Iterating yields (sender's rank, message), by rank and then in the order sent. A message is anything
    that pickle can carry, and is copied when it is sent. Get a queue from `Peer.queue`.
    """

    def __init__(self, pipes: Pipes, name: str, size: int, inbox: Inbox) -> None:
        self._pipes, self._name, self._inbox = pipes, name, inbox
        self._batches = [_Batch() for _ in range(size)]
        self._was_read = False
        self._arrays = Arrays()  # Making these two for each message would slow a small one by a fifth.
        self._set_aside = self._arrays.set_aside
        self._lent = False  # The program has the arrays of the inbox, and may have changed them.

    def send(self, to: int, message: T) -> None:
        """Send a message to the task of a rank, which may be this one."""
        self._add((to,), [message])

    def send_batch(self, to: int, messages: Iterable[T]) -> None:
        """Send several messages to one task, which is many times faster than one by one."""
        if run := list(messages):
            self._add((to,), run)

    def send_all(self, message: T) -> None:
        """Send a message to every task, this one included."""
        self._add(range(len(self._batches)), [message])

    def __iter__(self) -> Iterator[tuple[int, T]]:
        bodies = self._read()
        if self._lent:
            self._pipes.write("reread", name=self._name)
            bodies = []
            while (frame := self._pipes.read())[0]["op"] == "message":
                bodies.append((frame[0]["from"], frame[1]))
        self._lent = any(body.arrays for _, body in bodies)
        return unpack(bodies)

    def __len__(self) -> int:
        return sum(pickle.loads(body.stream)[0] for _, body in self._read())

    def _read(self) -> list[tuple[int, Pickled]]:
        if not self._was_read:
            self._was_read = True
            self._pipes.write("read", name=self._name)
        return self._inbox.get(self._name, [])

    def _add(self, ranks: Iterable[int], messages: list[T]) -> None:
        arrays = self._arrays
        try:
            run = pickle.dumps(messages, PROTOCOL, buffer_callback=self._set_aside)
            for to in ranks:
                if not 0 <= to < len(self._batches):
                    raise IndexError(f"queue {self._name!r}: no task has rank {to} in a job of {len(self._batches)}")
                batch = self._batches[to]
                batch.runs.append(run)
                batch.count += len(messages)
                batch.size += len(run)
                if arrays or batch.size >= _FULL_BATCH:  # Arrays must leave before the program can change them.
                    self._post(operator.index(to), arrays)
        finally:
            if arrays:
                arrays.clear()

    def _post(self, to: int, arrays: Sequence[Buffer] = ()) -> None:
        batch = self._batches[to]
        if batch.runs:
            self._batches[to] = _Batch()
            body = Pickled(pickle.dumps((batch.count, batch.runs), PROTOCOL), arrays)
            self._pipes.write("send", body, name=self._name, to=to, count=batch.count)

    def _flush(self) -> None:
        self._lent = False
        for to in range(len(self._batches)):
            self._post(to)


class Aggregator(Generic[T]):
    """Reduces values from all tasks to one that each sees in the next superstep. Get one from `Peer.aggregator`."""

    def __init__(self, pipes: Pipes, name: str, identity: T, combine: Callable[[T, T], T], inbox: Inbox) -> None:
        self._pipes, self._name, self._combine, self._inbox = pipes, name, combine, inbox
        self._identity = pickle.dumps(identity, PROTOCOL)  # Each use needs a copy, of its arrays too.
        self._own: list[T] = []  # At most one value, since None may be one.
        self._total: list[T] = []

    def add(self, value: T) -> None:
        """Combine a value into this superstep's total."""
        self._own = [self._combine(self._own[0] if self._own else pickle.loads(self._identity), value)]

    @property
    def value(self) -> T:
        """The total of the previous superstep, combined in order of rank, or the identity if nothing was added."""
        if not self._total:
            total: T = pickle.loads(self._identity)
            for _, body in self._inbox.get(self._name, ()):
                total = self._combine(total, body.load())
            self._total = [total]
        return self._total[0]

    def _flush(self) -> None:
        if self._own:
            self._pipes.write("contribute", dump(self._own.pop()), name=self._name)
        self._total = []
