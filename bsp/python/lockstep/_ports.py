"""Queues and aggregators."""

from __future__ import annotations

import operator
import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ._pipes import Pipes

T = TypeVar("T")

# What the last barrier delivered: each name's senders and bodies, in order.
Inbox = dict[str, list[tuple[int, bytes]]]

_FULL_BATCH = 256 << 10


def encode(value: object) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def unpack(bodies: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, Any]]:
    for sender, body in bodies:
        for run in pickle.loads(body)[1]:
            for message in pickle.loads(run):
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

    def send(self, to: int, message: T) -> None:
        """Send a message to the task of a rank, which may be this one."""
        self._add(to, encode([message]), 1)

    def send_batch(self, to: int, messages: Iterable[T]) -> None:
        """Send several messages to one task, which is many times faster than one by one."""
        if run := list(messages):
            self._add(to, encode(run), len(run))

    def send_all(self, message: T) -> None:
        """Send a message to every task, this one included."""
        run = encode([message])
        for to in range(len(self._batches)):
            self._add(to, run, 1)

    def __iter__(self) -> Iterator[tuple[int, T]]:
        return unpack(self._read())

    def __len__(self) -> int:
        return sum(pickle.loads(body)[0] for _, body in self._read())

    def _read(self) -> list[tuple[int, bytes]]:
        if not self._was_read:
            self._was_read = True
            self._pipes.write("read", name=self._name)
        return self._inbox.get(self._name, [])

    def _add(self, to: int, run: bytes, count: int) -> None:
        if not 0 <= to < len(self._batches):
            raise IndexError(f"queue {self._name!r}: no task has rank {to} in a job of {len(self._batches)}")
        batch = self._batches[to]
        batch.runs.append(run)
        batch.count += count
        batch.size += len(run)
        if batch.size >= _FULL_BATCH:
            self._post(operator.index(to))

    def _post(self, to: int) -> None:
        batch = self._batches[to]
        if batch.runs:
            self._pipes.write("send", encode((batch.count, batch.runs)), name=self._name, to=to, count=batch.count)
            self._batches[to] = _Batch()

    def _flush(self) -> None:
        for to in range(len(self._batches)):
            self._post(to)


class Aggregator(Generic[T]):
    """Reduces values from all tasks to one that each sees in the next superstep. Get one from `Peer.aggregator`."""

    def __init__(self, pipes: Pipes, name: str, identity: T, combine: Callable[[T, T], T], inbox: Inbox) -> None:
        self._pipes, self._name, self._combine, self._inbox = pipes, name, combine, inbox
        self._identity = encode(identity)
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
                total = self._combine(total, pickle.loads(body))
            self._total = [total]
        return self._total[0]

    def _flush(self) -> None:
        if self._own:
            self._pipes.write("contribute", encode(self._own.pop()), name=self._name)
        self._total = []
