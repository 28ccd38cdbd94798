"""Cores, communities and spanning forests."""

# ruff: noqa: D103 (NetworkX documents these functions.)

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

from .components import sets_of
from .converted import Converted, Node, is_unseeded, require, rows

_DEFAULT_THRESHOLD = 1e-7


def core_number(g: Converted) -> dict[Node, int]:
    if g.loops.any():
        advice = "Consider using G.remove_edges_from(nx.selfloop_edges(G))."
        raise nx.NetworkXNotImplemented(f"Input graph has self loops which is not permitted; {advice}")
    require(not g.has_mutual_edges, "counts an edge and its reverse as one")
    return g.by_node(g.column("kcore"))


def _by_core(select: Any, g: Converted, k: int | None, cores: dict[Node, int] | None) -> Any:
    """Have NetworkX cut out the subgraph, with all its attributes."""
    require(not g.multigraph, "has no cores of a multigraph")
    return select(g.original, k, core_number(g) if cores is None else cores, backend="networkx")


k_core = partial(_by_core, nx.k_core)
k_shell = partial(_by_core, nx.k_shell)
k_crust = partial(_by_core, nx.k_crust)
k_corona = partial(_by_core, nx.k_corona)


def louvain_communities(
    g: Converted, weight: Any, resolution: float, threshold: float, max_level: int | None, seed: random.Random
) -> list[set[Node]]:
    require(threshold == _DEFAULT_THRESHOLD, "has its own rule for when to stop")
    require(is_unseeded(seed), "cannot find the communities that this seed stands for; leiden_communities takes one")
    return _communities("louvain", g, weight, resolution, max_level, seed)


def _communities(
    program: str, g: Converted, weight: Any, resolution: float, max_level: int | None, seed: random.Random
) -> list[set[Node]]:
    if max_level is not None and max_level <= 0:
        raise ValueError("max_level argument must be a positive integer or None")
    require(max_level is None, "gives only the last level")
    require(not g.directed, "has only the modularity of an undirected graph")
    require(0 < resolution < math.inf, "needs a resolution above 0")
    g.weights(weight)  # If it declines, NetworkX must find the seed as it was.
    labels = g.column(program, weight, summed=True, resolution=float(resolution), seed=seed.randrange(1, 1 << 31))
    return list(sets_of(g, labels))


leiden_communities = partial(_communities, "leiden")


def _spanning_edges(
    maximum: bool, g: Converted, algorithm: str, weight: Any, keys: bool, data: bool, ignore_nan: bool
) -> Iterator[Any]:
    """An edge's weight is its place in Kruskal's order, so that ties fall as in NetworkX, and any sign will do."""
    require(algorithm == "kruskal", "breaks ties as Kruskal's algorithm does")
    edges = list(g.original.edges(data=True, **({"keys": True} if g.multigraph else {})))
    numbers = [edge for edge in edges if not math.isnan(edge[-1].get(weight, 1))]
    require(ignore_nan or len(numbers) == len(edges), "takes no weight that is NaN")
    edges = sorted(numbers, key=lambda edge: edge[-1].get(weight, 1), reverse=maximum)
    if not edges:
        return iter(())
    sources, targets = (np.array([g.ids[edge[end]] for edge in edges]) for end in (0, 1))
    *_, places = rows(g.graph_of(sources, targets, np.arange(float(len(edges)))), "msf")
    chosen = (edges[place] for place in np.sort(places).astype(np.int64).tolist())
    return ((*edge[: 3 if g.multigraph and keys else 2], *edge[-1:] * bool(data)) for edge in chosen)


def _spanning_tree(maximum: bool, g: Converted, weight: Any, algorithm: str, ignore_nan: bool) -> Any:
    if g.directed:
        raise nx.NetworkXNotImplemented("not implemented for directed type")
    edges, tree = _spanning_edges(maximum, g, algorithm, weight, True, True, ignore_nan), g.original.__class__()
    tree.graph.update(g.original.graph)
    tree.add_nodes_from(g.original.nodes(data=True))
    tree.add_edges_from(edges)
    return tree


minimum_spanning_edges = partial(_spanning_edges, False)
maximum_spanning_edges = partial(_spanning_edges, True)
minimum_spanning_tree = partial(_spanning_tree, False)
maximum_spanning_tree = partial(_spanning_tree, True)
