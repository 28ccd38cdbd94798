"""A NetworkX graph as Lockstep sees it: a node's id is its place in the graph's own order."""

from __future__ import annotations

import numbers
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pyarrow as pa

from ..graphs import Graph

Node = Hashable
Array = Any


def require(condition: object, otherwise: str) -> None:
    """Decline the call unless a condition holds."""
    if not condition:
        raise NotImplementedError(f"Lockstep {otherwise}")


def is_unseeded(seed: object) -> bool:
    """Whether the caller gave no seed. One who gives a seed is owed the result that NetworkX has for it."""
    return seed is nx.utils.create_py_random_state(None) or seed is nx.utils.create_random_state(None)


class UnfinishedError(Exception):
    """A cap stopped the program."""


class Weights(NamedTuple):
    """One attribute of the edges."""

    values: Array
    whole: bool
    """Whether all are integers, so that NetworkX's sums of them are too."""
    ones: bool


class Converted:
    """A graph whose tables are made when they are first needed. NetworkX keeps it until the graph changes."""

    __networkx_backend__ = "lockstep"

    def __init__(self, original: Any) -> None:
        self.original = original
        self.directed: bool = original.is_directed()
        self.multigraph: bool = original.is_multigraph()
        self._weights: dict[Hashable, Weights] = {}
        self._graphs: dict[tuple[object, ...], Graph[Any]] = {}
        if hasattr(original, "_graph"):
            # A view changes with the graph beneath it, and NetworkX would not drop what it has kept for the view.
            original.__networkx_cache__ = None

    def __getstate__(self) -> dict[str, object]:
        """A copy or a pickle of the graph takes this along, but not its files."""
        kept = {name: getattr(self, name) for name in ("original", "directed", "multigraph")}
        return {**kept, "_weights": {}, "_graphs": {}}

    def __len__(self) -> int:
        return len(self.original)

    def __contains__(self, node: object) -> bool:
        return node in self.original

    @cached_property
    def nodes(self) -> list[Node]:
        """The node of each id."""
        return list(self.original)

    @cached_property
    def ids(self) -> dict[Node, int]:
        """The id of each node."""
        return {node: i for i, node in enumerate(self.nodes)}

    @cached_property
    def _adjacency(self) -> tuple[Array, Array, Array]:
        """The ends of every entry in the graph's lists of neighbours, and which of those are edges of their own."""
        lists = self._lists()
        targets = np.fromiter(map(self.ids.__getitem__, chain.from_iterable(lists)), np.int64)
        sources = np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), np.int64))
        if self.multigraph:
            repeats = np.fromiter((len(keys) for neighbours in lists for keys in neighbours.values()), np.int64)
            sources, targets = np.repeat(sources, repeats), np.repeat(targets, repeats)
        return sources, targets, slice(None) if self.directed else sources <= targets

    def _lists(self) -> list[Any]:
        lists = dict(self.original.adjacency())
        return [lists[node] for node in self.nodes]

    @cached_property
    def ends(self) -> tuple[Array, Array]:
        """The source and the target of each edge."""
        sources, targets, own = self._adjacency
        return sources[own], targets[own]

    @cached_property
    def loops(self) -> Array:
        """The number of self loops at each node."""
        sources, targets = self.ends
        return np.bincount(sources[sources == targets], minlength=len(self))

    @cached_property
    def has_mutual_edges(self) -> bool:
        """Whether a directed graph has two nodes with an edge each way."""
        sources, targets = self.ends
        up, down = sources < targets, sources > targets
        pairs = sources[up] * len(self) + targets[up], targets[down] * len(self) + sources[down]
        return bool(np.isin(*pairs).any())

    def weights(self, name: Any) -> Weights:
        """Return an attribute of the edges, which is 1 where it is missing. Decline one that the engine cannot take."""
        require(not callable(name), "takes no function as a weight")
        if name not in self._weights:
            self._weights[name] = self._read(name)
        return self._weights[name]

    def _read(self, name: Hashable) -> Weights:
        if name is None:
            return Weights(np.ones(len(self.ends[0])), whole=True, ones=True)
        edges: Iterable[Any] = chain.from_iterable(neighbours.values() for neighbours in self._lists())
        if self.multigraph:
            edges = chain.from_iterable(keys.values() for keys in edges)
        listed = [data.get(name, 1) for data in edges]
        types = set(map(type, listed))
        whole = {t for t in types if issubclass(t, numbers.Integral)}
        require(all(issubclass(t, (float, np.floating)) for t in types - whole), "takes only int and float as weights")
        try:
            values = np.array(listed, np.float64)[self._adjacency[2]]
        except OverflowError:
            values = np.array([np.inf])
        require(np.isfinite(values).all() and (values >= 0).all(), "takes no weight that is negative, infinite or NaN")
        return Weights(values, whole=types == whole, ones=bool((values == 1).all()))

    def graph(self, weight: Any = None, *, summed: bool = False, reverse: bool = False) -> Graph[Any]:
        """Return the engine's graph, which has weights only if they matter. With `summed`, parallel edges add up."""
        weights = self.weights(weight)
        weighted, reverse = not weights.ones or (summed and self.multigraph), reverse and self.directed
        key = (weighted, None if weights.ones else weight, reverse)
        if key not in self._graphs:
            ends = self.ends[::-1] if reverse else self.ends
            self._graphs[key] = self.graph_of(*ends, weights.values if weighted else None)
        return self._graphs[key]

    def graph_of(self, sources: Array, targets: Array, weights: Array | None) -> Graph[Any]:
        """Return a graph of these nodes with some edges."""
        edges = {"source": sources, "target": targets, **({} if weights is None else {"weight": weights})}
        vertices = pa.table({"id": np.arange(len(self))})
        weight = None if weights is None else "weight"
        return Graph(pa.table(edges), weight=weight, vertices=vertices, undirected=not self.directed, progress=False)

    def by_node(self, values: Array) -> dict[Node, Any]:
        """Return a column as NetworkX would."""
        return dict(zip(self.nodes, values.tolist()))

    def named(self, ids: Array) -> list[Node]:
        """Return the nodes of some ids."""
        return list(map(self.nodes.__getitem__, ids.tolist()))

    def column(self, program: str, weight: Any = None, *, summed: bool = False, **options: object) -> Array:
        """Run a program that gives each vertex one value."""
        if not len(self):
            return np.zeros(0, np.int64)
        (values,) = columns(self.graph(weight, summed=summed), program, **options)
        return values


def rows(graph: Graph[Any], program: str, **options: object) -> list[Array]:
    """Run a program, and return its table as a list of columns. A null is -1."""
    job = graph.submit(program, **options)
    if {"stopped", "not converged"} & job.summary.keys():
        raise UnfinishedError
    return [(column.fill_null(-1) if column.null_count else column).to_numpy() for column in job.result().columns]


def columns(graph: Graph[Any], program: str, **options: object) -> list[Array]:
    """Run a program that has a row for each vertex, and return its columns in order of id."""
    ids, *others = rows(graph, program, **options)
    order = np.argsort(ids, kind="stable")
    return [column[order] for column in others]
