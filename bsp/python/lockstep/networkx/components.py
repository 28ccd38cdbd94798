"""Connected components."""

# ruff: noqa: D103 (NetworkX documents these functions.)

from __future__ import annotations

from collections.abc import Generator
from graphlib import TopologicalSorter

import networkx as nx
import numpy as np

from .converted import Array, Converted, Node

Sets = Generator[set[Node], None, None]


def sets_of(g: Converted, labels: Array) -> Sets:
    """Yield the nodes of each label. A label is the least id, so they come in the order of their first nodes."""
    order = np.argsort(labels, kind="stable")
    nodes, starts = g.named(order), np.flatnonzero(np.diff(labels[order], prepend=-1)).tolist()
    for start, end in zip(starts, [*starts[1:], len(nodes)]):
        yield set(nodes[start:end])


def _count(g: Converted, program: str) -> int:
    return len(np.unique(g.column(program)))


def _is_one(g: Converted, program: str) -> bool:
    if not len(g):
        raise nx.NetworkXPointlessConcept("Connectivity is undefined for the null graph.")
    return _count(g, program) == 1


def connected_components(g: Converted) -> Sets:
    return sets_of(g, g.column("wcc"))


def number_connected_components(g: Converted) -> int:
    return _count(g, "wcc")


def is_connected(g: Converted) -> bool:
    return _is_one(g, "wcc")


def node_connected_component(g: Converted, n: Node) -> set[Node]:
    own, labels = g.ids[n], g.column("wcc")
    return set(g.named(np.flatnonzero(labels == labels[own])))


weakly_connected_components = connected_components
number_weakly_connected_components = number_connected_components
is_weakly_connected = is_connected


def strongly_connected_components(g: Converted) -> Sets:
    """Each comes after those that it reaches. NetworkX's method gives that order, and `condensation` shows it."""
    labels = g.column("scc")
    sets = dict(zip(np.unique(labels).tolist(), sets_of(g, labels)))
    order: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(sets, ()))
    sources, targets = (labels[ends] for ends in g.ends)
    for source, target in zip(sources[sources != targets].tolist(), targets[sources != targets].tolist()):
        order.add(source, target)
    return (sets[label] for label in order.static_order())


def number_strongly_connected_components(g: Converted) -> int:
    return _count(g, "scc")


def is_strongly_connected(g: Converted) -> bool:
    return _is_one(g, "scc")
