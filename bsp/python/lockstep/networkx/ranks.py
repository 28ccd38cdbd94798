"""Centralities and walks."""

# ruff: noqa: D103 (NetworkX documents these functions.)

from __future__ import annotations

import math
import numbers
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import networkx as nx
import numpy as np

from ..graphs import JobError
from .components import is_strongly_connected
from .converted import Converted, Node, UnfinishedError, columns, is_unseeded, require, rows

Scores = dict[Node, float]

# Where the engine's method or its test of convergence is not NetworkX's, it gets this many steps for each of
# max_iter. An iteration of ARPACK, which is what NetworkX counts in hits, has as many.
_STEPS = 20
# The functions that NetworkX solves directly are iterated to this tolerance.
_EXACT = 1e-12
_LONGEST_WALK = 10_000


def _steps(max_iter: int, each: int = _STEPS) -> int:
    return int(min(each * max_iter, 2**31 - 1))


@contextmanager
def _converging(max_iter: int, tol: float, nstart: object) -> Iterator[None]:
    require(nstart is None, "chooses its own start, and takes no nstart")
    require(0 < tol < math.inf, "needs a tolerance above 0")
    try:
        if max_iter <= 0:
            raise UnfinishedError
        yield
    except UnfinishedError:
        raise nx.PowerIterationFailedConvergence(max_iter) from None


@contextmanager
def _refusal(code: str, meaning: Exception) -> Iterator[None]:
    """Give a meaning to a job's failure that has an error code."""
    try:
        yield
    except JobError as error:
        if not error.job or error.job.summary.get("error code") != code:
            raise
        raise meaning from error


def pagerank(
    g: Converted, alpha: float, personalization: Any, max_iter: int, tol: float, nstart: Any, weight: Any, dangling: Any
) -> Scores:
    if not len(g):
        return {}
    require(dangling is None, "has a dangling node jump as any other does")
    require(0 <= alpha <= 1, "needs an alpha from 0 to 1")
    shares = None
    if personalization is not None:
        shares = {i: float(share) for i, node in enumerate(g.nodes) if (share := personalization.get(node, 0))}
        if not shares:
            raise ZeroDivisionError
        require(all(0 < share < math.inf for share in shares.values()), "takes no negative personalization")
    with _converging(max_iter, tol, nstart):
        options = {"damping": float(alpha), "iterations": _steps(max_iter, 1), "tolerance": len(g) * float(tol)}
        return g.by_node(g.column("pagerank", weight, summed=True, personalize=shares, **options))


def hits(g: Converted, max_iter: int, tol: float, nstart: Any, normalized: bool) -> tuple[Scores, Scores]:
    if not len(g):
        return {}, {}
    require(normalized, "has only normalized scores")
    require(not g.multigraph and g.weights("weight").ones, "counts no weights or parallel edges in hits")
    require(len(g.ends[0]), "has no hubs for a graph without edges")
    with _converging(max_iter, tol, nstart):
        hubs, authorities = columns(g.graph(), "hits", iterations=_steps(max_iter), tolerance=float(tol))
    return g.by_node(hubs), g.by_node(authorities)


def eigenvector_centrality(g: Converted, max_iter: int, tol: float, nstart: Any, weight: Any) -> Scores:
    if not len(g):
        raise nx.NetworkXPointlessConcept("cannot compute centrality for the null graph")
    require(len(g.ends[0]) and g.weights(weight).values.all(), "needs edges for this, and none of weight 0")
    acyclic = NotImplementedError("Lockstep has no such scores for a graph without a cycle")
    with _converging(max_iter, tol, nstart), _refusal("no-cycle", acyclic):
        options = {"iterations": _steps(max_iter), "tolerance": float(tol)}
        return g.by_node(g.column("eigenvector", weight, summed=True, **options))


def eigenvector_centrality_numpy(g: Converted, weight: Any, max_iter: int, tol: float) -> Scores:
    if len(g) and not is_strongly_connected(g):
        raise nx.AmbiguousSolution(
            "`eigenvector_centrality_numpy` does not give consistent results for disconnected graphs"
        )
    with _directly():
        return eigenvector_centrality(g, max_iter or len(g), tol or _EXACT, None, weight)


def katz_centrality(
    g: Converted, alpha: float, beta: Any, max_iter: int, tol: float, nstart: Any, normalized: bool, weight: Any
) -> Scores:
    if not len(g):
        return {}
    require(normalized and isinstance(beta, numbers.Real) and float(beta) > 0, "has only normalized scores of one beta")
    require(alpha > 0, "needs an alpha above 0")
    with _converging(max_iter, tol, nstart), _refusal("alpha-too-large", UnfinishedError()):
        options: dict[str, Any] = {"alpha": float(alpha), "iterations": _steps(max_iter), "tolerance": float(tol)}
        return g.by_node(g.column("katz", weight, **options))


def katz_centrality_numpy(g: Converted, alpha: float, beta: Any, normalized: bool, weight: Any) -> Scores:
    with _directly():
        return katz_centrality(g, alpha, beta, 1000, _EXACT, None, normalized, weight)


@contextmanager
def _directly() -> Iterator[None]:
    try:
        yield
    except nx.PowerIterationFailedConvergence as error:
        raise NotImplementedError("Lockstep iterates, and that does not converge here") from error


def degree_centrality(g: Converted) -> Scores:
    # In NetworkX an undirected loop counts twice.
    return _degrees(g, lambda into, out: out + (into if g.directed else g.loops))


def in_degree_centrality(g: Converted) -> Scores:
    return _degrees(g, lambda into, _: into)


def out_degree_centrality(g: Converted) -> Scores:
    return _degrees(g, lambda _, out: out)


def _degrees(g: Converted, count: Any) -> Scores:
    if len(g) <= 1:
        return dict.fromkeys(g.nodes, 1)
    return g.by_node(count(*columns(g.graph(summed=True), "degree")) * (1 / (len(g) - 1)))


def closeness_centrality(g: Converted, u: Node, distance: Any, wf_improved: bool) -> Scores:
    require(u is None and wf_improved, "scores all nodes, and only in Wasserman and Faust's form")
    return g.by_node(g.column("closeness", distance))


def harmonic_centrality(g: Converted, nbunch: Any, distance: Any, sources: Any) -> Scores:
    require(nbunch is None and sources is None, "scores all nodes, from all sources")
    return g.by_node(g.column("harmonic", distance))


def betweenness_centrality(
    g: Converted, k: int | None, normalized: bool, weight: Any, endpoints: bool, seed: random.Random
) -> Scores:
    require(not endpoints, "does not count the ends of a path")
    require(g.weights(weight).values.all(), "counts the paths over an edge of weight 0 in another way")
    sample: dict[str, Any] = {}
    if k is not None and k != len(g):
        require(is_unseeded(seed), "cannot draw the sources that this seed stands for")
        require(2 <= k < len(g), "samples from 2 to all of the nodes")
        sample = {"samples": int(k), "seed": seed.randrange(1, 1 << 31)}
    return g.by_node(g.column("betweenness", weight, normalize=bool(normalized), **sample))


def generate_random_paths(
    g: Converted, sample_size: int, path_length: int, index_map: Any, weight: Any, seed: Any, *, source: Node = None
) -> Iterator[list[Node]]:
    require(is_unseeded(seed), "cannot take the steps that this seed stands for")
    require(len(g) and sample_size > 0 and 0 < path_length < _LONGEST_WALK, "takes walks of 1 to 9,999 steps")
    if source is not None and source not in g:
        return _raising(nx.NodeNotFound(f"Initial node {source} not in G"))
    starts = seed.randint(len(g), size=sample_size) if source is None else np.full(sample_size, g.ids[source])
    distinct, counts = np.unique(starts, return_counts=True)
    options = {"length": int(path_length) + 1, "walks": int(counts.max()), "seed": int(seed.randint(1, 1 << 31))}
    walks = np.column_stack(rows(g.graph(weight, summed=True), "walks", source=distinct.tolist(), **options))
    # Each start has had as many walks as the most frequent one needs.
    walks = walks[np.argsort(walks[:, 0], kind="stable")].reshape(len(distinct), counts.max(), -1)
    chosen = np.empty((sample_size, path_length + 1), np.int64)
    chosen[np.argsort(starts)] = walks[np.arange(counts.max()) < counts[:, None]]
    require((chosen >= 0).all(), "met a node without a way on")
    paths = [g.named(walk) for walk in chosen]
    for number, path in enumerate(paths if index_map is not None else ()):
        for node in path:
            index_map.setdefault(node, set()).add(number)
    return iter(paths)


def _raising(error: Exception) -> Iterator[Any]:
    """A generator of NetworkX's raises only once it is read."""
    yield from ()
    raise error
