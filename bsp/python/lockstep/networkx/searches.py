"""Shortest paths."""

# ruff: noqa: D103 (NetworkX documents these functions.)

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

from .converted import Array, Converted, Node, columns, require, rows

Lengths = dict[Node, float]
Paths = dict[Node, list[Node]]

# The pairs of one job of all_pairs_*, which bounds the memory for what the caller has not yet asked for.
_PAIRS = 1 << 22


class _Search:
    """The options of bfs or sssp for some arguments of NetworkX's."""

    def __init__(self, g: Converted, weight: Any = None, cutoff: float | None = None, reverse: bool = False) -> None:
        weights = g.weights(weight)
        require(not weights.whole or weights.values.sum() < 2**53, "adds up weights as floats, which would round these")
        require(cutoff is None or not math.isnan(cutoff), "takes no cutoff that is NaN")
        self._g, self._whole, self._graph = g, weights.whole, partial(g.graph, weight, reverse=reverse)
        self._program = "bfs" if weights.ones else "sssp"
        self._within = None if cutoff is None or cutoff == math.inf else float(max(cutoff, 0))
        require(cutoff is None or cutoff >= 0 or weights.values.all(), "takes no negative cutoff")

    def _run(self, sources: Iterable[Node], **options: object) -> tuple[Array, list[Array]]:
        """Return the ids that are reached, nearest first as in NetworkX, and the columns."""
        ids = [self._g.ids[source] for source in sources]
        found = columns(self._graph(), self._program, source=ids, within=self._within, **options)
        reached = np.flatnonzero(np.isfinite(found[0]) & (found[0] >= 0))
        return reached[np.argsort(found[0][reached], kind="stable")], found

    def _lengths(self, ids: Array, distances: Array) -> Lengths:
        return dict(zip(self._g.named(ids), distances.astype(np.int64 if self._whole else float).tolist()))

    def lengths(self, sources: Iterable[Node]) -> Lengths:
        reached, (distances,) = self._run(sources)
        return self._lengths(reached, distances[reached])

    def paths(self, sources: Iterable[Node]) -> tuple[Lengths, Paths]:
        reached, (distances, parents) = self._run(sources, parents=True)
        lengths = self._lengths(reached, distances[reached])
        parent = dict(zip(lengths, self._g.named(parents[reached])))
        paths = {node: [node] for node in lengths if parent[node] is node}
        for node in lengths:
            back = [node]  # Over an edge of weight 0, a node may come before its parent.
            while back[-1] not in paths:
                back.append(parent[back[-1]])
            paths[node] = paths[back.pop()] + back[::-1]
        return lengths, paths

    def route(self, sources: Iterable[Node], target: Node, otherwise: str) -> tuple[float, list[Node]]:
        """Return the length of a shortest path and its nodes, or raise NetworkXNoPath."""
        ids = [self._g.ids[source] for source in sources]
        if target in self._g:
            options = {"source": ids, "target": self._g.ids[target], "within": self._within}
            path, distances = rows(self._graph(), self._program, **options)
            if 0 <= distances[-1] < math.inf:
                return self._lengths(path, distances)[target], self._g.named(path)
        raise nx.NetworkXNoPath(otherwise)

    def all_pairs(self) -> Iterator[tuple[Node, Lengths]]:
        size = len(self._g)
        step = max(_PAIRS // max(size, 1), 1)
        for first in range(0, size, step):
            batch = range(first, min(first + step, size))
            sources, ids, distances = rows(self._graph(), self._program, source=batch, each=True, within=self._within)
            bounds = np.searchsorted(sources, [*batch, batch.stop]).tolist()
            for source, start, end in zip(batch, bounds, bounds[1:]):
                yield self._g.nodes[source], self._lengths(ids[start:end], distances[start:end])


def _hops(cutoff: float | None) -> float | None:
    """NetworkX searches on while a level is below the cutoff."""
    return math.ceil(cutoff) if cutoff is not None and math.isfinite(cutoff) else cutoff


def _find(g: Converted, node: Node, message: str, error: type[Exception] = nx.NodeNotFound) -> list[Node]:
    if node not in g:
        raise error(message.format(node))
    return [node]


def _sources(g: Converted, sources: Any) -> list[Node]:
    if not sources:
        raise ValueError("sources must not be empty")
    return [found for source in sources for found in _find(g, source, "Node {} not found in graph")]


def single_source_shortest_path_length(g: Converted, source: Node, cutoff: float | None) -> Lengths:
    return _Search(g, None, _hops(cutoff)).lengths(_find(g, source, "Source {} is not in G"))


def single_target_shortest_path_length(g: Converted, target: Node, cutoff: float | None) -> Lengths:
    return _Search(g, None, _hops(cutoff), reverse=True).lengths(_find(g, target, "Target {} is not in G"))


def all_pairs_shortest_path_length(g: Converted, cutoff: float | None) -> Iterator[tuple[Node, Lengths]]:
    return _Search(g, None, _hops(cutoff)).all_pairs()


def single_source_shortest_path(g: Converted, source: Node, cutoff: float | None) -> Paths:
    return _Search(g, None, _hops(cutoff)).paths(_find(g, source, "Source {} not in G"))[1]


def multi_source_dijkstra_path_length(g: Converted, sources: Any, cutoff: float | None, weight: Any) -> Lengths:
    return _Search(g, weight, cutoff).lengths(_sources(g, sources))


def single_source_dijkstra_path_length(g: Converted, source: Node, cutoff: float | None, weight: Any) -> Lengths:
    return multi_source_dijkstra_path_length(g, [source], cutoff, weight)


def all_pairs_dijkstra_path_length(g: Converted, cutoff: float | None, weight: Any) -> Iterator[tuple[Node, Lengths]]:
    return _Search(g, weight, cutoff).all_pairs()


def dijkstra_path_length(g: Converted, source: Node, target: Node, weight: Any) -> float:
    return _Search(g, weight).route(_sources(g, [source]), target, f"Node {target} not reachable from {source}")[0]


def multi_source_dijkstra(g: Converted, sources: Any, target: Node, cutoff: float | None, weight: Any) -> Any:
    search, found = _Search(g, weight, cutoff), _sources(g, sources)
    if target in found:
        return 0, [target]
    return search.paths(found) if target is None else search.route(found, target, f"No path to {target}.")


def single_source_dijkstra(g: Converted, source: Node, target: Node, cutoff: float | None, weight: Any) -> Any:
    return multi_source_dijkstra(g, [source], target, cutoff, weight)


def multi_source_dijkstra_path(g: Converted, sources: Any, cutoff: float | None, weight: Any) -> Any:
    return multi_source_dijkstra(g, sources, None, cutoff, weight)[1]


def single_source_dijkstra_path(g: Converted, source: Node, cutoff: float | None, weight: Any) -> Any:
    return multi_source_dijkstra(g, [source], None, cutoff, weight)[1]


def dijkstra_path(g: Converted, source: Node, target: Node, weight: Any) -> Any:
    return multi_source_dijkstra(g, [source], target, None, weight)[1]


def shortest_path_length(g: Converted, source: Node, target: Node, weight: Any, method: str) -> Any:
    # The methods differ only over negative weights, which are declined.
    if method not in ("dijkstra", "bellman-ford"):
        raise ValueError(f"method not supported: {method}")
    search = _Search(g, weight, reverse=source is None and target is not None)
    if source is None:
        return search.all_pairs() if target is None else search.lengths(_find(g, target, "Target {} is not in G"))
    sources = _find(g, source, "Source {} is not in G")
    if target is None:
        return search.lengths(sources)
    if weight is None:
        _find(g, target, "Target {} is not in G")
    return search.route(sources, target, f"No path between {source} and {target}.")[0]


def has_path(g: Converted, source: Node, target: Node) -> bool:
    require(source is not None and target is not None, "needs both ends of a path")
    try:
        shortest_path_length(g, source, target, None, "dijkstra")
    except nx.NetworkXNoPath:
        return False
    return True


def _reached(g: Converted, source: Node, reverse: bool) -> set[Node]:
    absent = f"The node {{}} is not in the {'digraph' if g.directed else 'graph'}."
    return _Search(g, reverse=reverse).lengths(_find(g, source, absent, nx.NetworkXError)).keys() - {source}


def descendants(g: Converted, source: Node) -> set[Node]:
    return _reached(g, source, reverse=False)


def ancestors(g: Converted, source: Node) -> set[Node]:
    return _reached(g, source, reverse=True)


def descendants_at_distance(g: Converted, source: Node, distance: int) -> set[Node]:
    lengths = _Search(g, None, distance).lengths(_find(g, source, "The node {} is not in the graph.", nx.NetworkXError))
    return {node for node, length in lengths.items() if length == distance}
