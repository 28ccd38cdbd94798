"""Runs one of NetworKit's algorithms on an edge list, and prints timings and facts as JSON."""

import json
import os
import sys
import time
from typing import Any

import networkit as nk  # type: ignore[import-not-found, import-untyped, unused-ignore]
import numpy as np  # type: ignore[import-not-found, unused-ignore]


def read(path: str, directed: bool) -> Any:
    """Takes a third of the time of NetworKit's own EdgeListReader."""
    ends = np.loadtxt(path, dtype=np.uint64, unpack=True)
    pair = (np.ascontiguousarray(ends[0]), np.ascontiguousarray(ends[1]))
    return nk.GraphFromCoo(pair, n=int(ends.max()) + 1, directed=directed)


def choose(program: str, graph: Any) -> Any:
    """Returns the counterpart of one of Lockstep's programs."""
    if program == "triangles":
        # This counts the triangles of each vertex sooner than TriangleEdgeScore can index the edges.
        return nk.centrality.LocalClusteringCoefficient(graph, turbo=True)
    if program == "kcore":
        return nk.centrality.CoreDecomposition(graph)
    if program == "scc":
        return nk.components.StronglyConnectedComponents(graph)
    return nk.community.PLM(graph)


def describe(program: str, graph: Any, algorithm: Any) -> dict[str, float]:
    """Returns the facts that are compared with Lockstep's result."""
    if program == "louvain":
        quality = nk.community.Modularity().getQuality(algorithm.getPartition(), graph)
        return {"modularity": quality}
    if program == "scc":
        # Numbers that the file never names are vertices here, and each is a component.
        unnamed = sum(graph.isIsolated(v) for v in graph.iterNodes())
        sizes = algorithm.getPartition().subsetSizes()
        return {"groups": algorithm.numberOfComponents() - unnamed, "largest": max(sizes)}
    values = np.array(algorithm.scores())
    if program == "triangles":
        degrees = np.array([graph.degree(v) for v in graph.iterNodes()])
        values = np.round(values * degrees * (degrees - 1) / 2)
    return {"sum": float(values.sum()), "greatest": float(values.max())}


def main(program: str, path: str) -> None:
    """Times the algorithm and the checking apart."""
    graph = read(path, directed=program == "scc")
    began = time.perf_counter()
    algorithm = choose(program, graph)
    algorithm.run()
    ended = time.perf_counter()
    facts = describe(program, graph, algorithm)
    timings = {"compute": ended - began, "checking": time.perf_counter() - ended}
    print(json.dumps(facts | timings), flush=True)
    os._exit(0)  # Freeing the graph is no part of the result.


if __name__ == "__main__":
    main(*sys.argv[1:])
