"""Takes a frame of edges to a frame of ranks with one library, prints timings as JSON, and writes the ranks.

The ids count from 0 without a gap, which spares NetworKit and igraph the work of numbering them.
"""

import importlib
import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import pandas as pd


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """Returns the seconds that some work takes, and its result."""
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def networkit(nk: Any, edges: Any) -> tuple[Any, Any]:
    """Stops at Lockstep's tolerance."""
    ends = tuple(edges[end].to_numpy().view("uint64") for end in ("source", "target"))
    graph = nk.GraphFromCoo(ends, n=int(max(end.max() for end in ends)) + 1, directed=False)
    ranks = nk.centrality.PageRank(graph, tol=1e-9)
    ranks.norm = nk.centrality.Norm.L1_NORM
    return graph, pd.DataFrame({"id": range(graph.numberOfNodes()), "rank": ranks.run().scores()})


def igraph(ig: Any, edges: Any) -> tuple[Any, Any]:
    """Takes pairs, which is a third faster than Graph.DataFrame."""
    graph = ig.Graph(edges=zip(edges["source"].tolist(), edges["target"].tolist()))
    return graph, pd.DataFrame({"id": range(graph.vcount()), "rank": graph.pagerank()})


def lockstep(package: Any, edges: Any) -> tuple[Any, Any]:
    """Saves the graph on the way, as it does for any large frame."""
    graph = package.Graph(edges, undirected=True)
    return graph, graph.pagerank()


def main(name: str, path: str, output: str) -> None:
    """Leaves imports, and the reading of the frame, out of the times."""
    library, rank = importlib.import_module(name), globals()[name]
    edges = pd.read_csv(path, sep=" ", names=["source", "target"], engine="pyarrow")
    tiny = pd.DataFrame({"source": [0, 1, 2, 2], "target": [1, 2, 0, 3]})
    times = {"tiny": statistics.median(timed(lambda: rank(library, tiny))[0] for _ in range(9))}
    times["total"], (graph, ranks) = timed(lambda: rank(library, edges))
    if name == "lockstep":
        times["second"], again = timed(graph.pagerank)
        times["compute"] = graph.last_job.seconds["compute"]
        pd.testing.assert_frame_equal(again, ranks, check_exact=True)
    ranks.to_csv(output, sep=" ", header=False, index=False)
    print(json.dumps(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
