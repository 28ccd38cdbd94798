"""Triangles, similarity and short cycles."""

# ruff: noqa: D103 (NetworkX documents these functions.)

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

from .converted import Array, Converted, Node, UnfinishedError, require, rows

_LONGEST_CYCLE = 64
# NetworkX yields cycles as it finds them, so its callers may ask for more than any memory holds.
_MOST_CYCLES = 1_000_000
# The engine scores all that a node shares a neighbour with, and each score takes some 200 bytes here.
_MOST_MATCHES = 10_000_000


def _select(g: Converted, values: Array, nodes: Any) -> Any:
    """Return the value of one node, or those of a bunch."""
    scores = g.by_node(values)
    if nodes is None:
        return scores
    return scores[nodes] if nodes in g else {node: scores[node] for node in g.original.nbunch_iter(nodes)}


def _refuse_multigraph(g: Converted) -> None:
    if g.multigraph:
        raise nx.NetworkXNotImplemented("not implemented for multigraph type")


def triangles(g: Converted, nodes: Any) -> Any:
    if nodes is not None:
        _refuse_multigraph(g)
    return _select(g, g.column("triangles"), nodes)


def clustering(g: Converted, nodes: Any, weight: Any) -> Any:
    _refuse_multigraph(g)
    require(g.weights(weight).ones, "has no weighted clustering")
    require(not g.has_mutual_edges, "counts a neighbour with an edge each way once")
    return _select(g, g.column("lcc"), nodes)


def average_clustering(g: Converted, nodes: Any, weight: Any, count_zeros: bool) -> float:
    values: list[float] = [value for value in clustering(g, nodes, weight).values() if value or count_zeros]
    return sum(values) / len(values)


def transitivity(g: Converted) -> float:
    _refuse_multigraph(g)
    require(not g.directed, "ignores the direction of a triangle")
    corners = int(g.column("triangles").sum())
    degrees = np.bincount(np.concatenate(g.ends), minlength=len(g)) - 2 * g.loops
    return corners and 2 * corners / int((degrees * (degrees - 1)).sum())


def _similarity(metric: str, g: Converted, ebunch: Any) -> Iterator[tuple[Node, Node, float]]:
    require(not g.loops.any(), "leaves self loops out of a degree")
    sources = None
    if ebunch is not None:
        require(iter(ebunch) is not ebunch and all(u != v for u, v in ebunch), "needs a list of pairs of two nodes")
        for node in (node for pair in ebunch for node in pair if node not in g):
            raise nx.NodeNotFound(f"Node {node} not in G.")
        sources = sorted({g.ids[u] for u, _ in ebunch})
    scores: dict[tuple[Node, Node], float] = {}
    if len(g) and sources != []:
        require(_count_matches(g, sources) <= _MOST_MATCHES, "would have to score too many pairs")
        ids, others, values = rows(g.graph(), "similarity", metric=metric, source=sources, top=len(g))
        scores = dict(zip(zip(g.named(ids), g.named(others)), values.tolist()))
    return ((u, v, scores.get((u, v), 0)) for u, v in (nx.non_edges(g.original) if ebunch is None else ebunch))


def _count_matches(g: Converted, sources: list[int] | None) -> float:
    """Return a bound on the pairs that share a neighbour with one of the sources."""
    ends, others = np.concatenate(g.ends), np.concatenate(g.ends[::-1])
    two_steps = np.minimum(np.bincount(ends, np.bincount(ends)[others], len(g)), len(g))
    return float((two_steps if sources is None else two_steps[sources]).sum())


jaccard_coefficient = partial(_similarity, "jaccard")
adamic_adar_index = partial(_similarity, "adamic-adar")


def simple_cycles(g: Converted, length_bound: int | None) -> Iterator[list[Node]]:
    require(length_bound is not None, "needs a length_bound")
    if (longest := min(length_bound or 0, len(g))) < 0:
        raise ValueError("length bound must be non-negative")
    require(longest <= _LONGEST_CYCLE, f"finds cycles of up to {_LONGEST_CYCLE} edges")
    require(g.directed or not g.multigraph, "does not take two parallel edges for a cycle")
    if not longest:
        return iter(())
    try:
        _, steps, ids, _ = rows(g.graph(), "cycles", list=True, max_length=int(longest), limit=_MOST_CYCLES)
    except UnfinishedError:
        raise NotImplementedError(f"Lockstep lists at most {_MOST_CYCLES:,} cycles") from None
    nodes, starts = g.named(ids), np.flatnonzero(steps == 0).tolist()
    return (nodes[start:end] for start, end in zip(starts, [*starts[1:], len(nodes)]))
