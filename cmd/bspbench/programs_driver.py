"""Answers one question with NetworKit or igraph, prints timings as JSON, and writes the values.

The ids of the edge list count from 0 without a gap. Each question does the work that is timed,
and returns a function that puts its result in Lockstep's terms: a value for each id from 0 on,
with NaN where Lockstep has no row.
"""

import importlib
import json
import os
import random
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np  # type: ignore[import-not-found, unused-ignore]

Values = Callable[[], Any]
FIRST = list(range(64))


class Igraph:
    """The questions as igraph answers them."""

    def __init__(self, ig: Any, path: str, directed: bool) -> None:
        self.weights = None
        if path.endswith(".wel"):
            rows = np.loadtxt(path, dtype=np.int64)
            self.g, self.weights = ig.Graph(edges=rows[:, :2].copy()), rows[:, 2].tolist()
        else:
            self.g = ig.Graph.Read_Edgelist(path, directed=directed)
        self.n = self.g.vcount()
        self.facts: dict[str, float] = {}

    def similarity(self) -> Values:
        """Takes the best of the dense matrix."""
        scores = np.array(self.g.similarity_jaccard(loops=False))
        ends = np.array(self.g.get_edgelist())
        scores[ends[:, 0], ends[:, 1]] = scores[ends[:, 1], ends[:, 0]] = 0
        np.fill_diagonal(scores, 0)
        best = np.partition(scores, -10)[:, -10:]
        return lambda: where_positive(best.sum(axis=1))

    def nearest(self) -> Values:
        """Searches from a new vertex beside the sources."""
        self.g.add_vertex()
        self.g.add_edges([(self.n, v) for v in FIRST])
        found = self.g.distances(self.n, weights=(self.weights or []) + [0] * len(FIRST))
        return lambda: found[0][:-1]

    def depths(self) -> Values:
        """Adds up each source's depths."""
        found = self.g.distances(FIRST)
        return lambda: np.nan_to_num(np.array(found), posinf=0).sum(axis=1)

    def rankings(self) -> Values:
        """Adds up each source's best ranks."""
        ranks = [self.g.personalized_pagerank(reset_vertices=v) for v in FIRST]
        best = np.partition(np.array(ranks), -20)[:, -20:]
        return lambda: best.sum(axis=1)

    def closeness(self) -> Values:
        """Scales by the share of the graph that is reached, as NetworkX does."""
        found = self.g.closeness(weights=self.weights)

        def scaled() -> Any:
            parts = np.array(self.g.connected_components().membership)
            return np.array(found) * (np.bincount(parts)[parts] - 1) / (self.n - 1)

        return scaled

    def harmonic(self) -> Values:
        """Is exact."""
        found = self.g.harmonic_centrality(normalized=False)
        return lambda: found

    def eigenvector(self) -> Values:
        """Scales to the length 1."""
        found = self.g.eigenvector_centrality()
        return lambda: found / np.linalg.norm(found)

    def betweenness(self) -> Values:
        """Is exact."""
        found = self.g.betweenness(weights=self.weights)
        return lambda: found

    def degree(self) -> Values:
        """Adds up the weights."""
        found = self.g.strength(weights=self.weights)
        return lambda: found

    def leiden(self) -> Values:
        """Makes igraph's default two iterations."""
        found = self.g.community_leiden("modularity")

        def judged() -> Any:
            self.facts["modularity"] = self.g.modularity(found)
            return found.membership

        return judged

    def cycles(self) -> Values:
        """Counts the cycles through each vertex."""
        found = self.g.simple_cycles(max=4)
        return lambda: np.bincount([v for cycle in found for v in cycle], minlength=self.n)

    def forest(self) -> Values:
        """Adds up the forest's weights."""
        edges = self.g.spanning_tree(weights=self.weights, return_tree=False)
        return lambda: [np.array(self.weights)[edges].sum()]

    def walks(self) -> Values:
        """Adds up the ids at which the walks end, which a wrong distribution would shift."""
        found = [self.g.random_walk(v, 79) for v in range(self.n) for _ in range(10)]
        return lambda: [sum(walk[-1] for walk in found)]


class NetworKit:
    """The questions as NetworKit answers them."""

    def __init__(self, nk: Any, path: str, directed: bool) -> None:
        rows = [np.ascontiguousarray(c) for c in np.loadtxt(path, dtype=np.uint64, unpack=True)]
        self.nk, self.n = nk, int(max(rows[0].max(), rows[1].max())) + 1
        edges: Any = (rows[0], rows[1])
        if len(rows) > 2:
            edges = (rows[2].astype(np.float64), edges)
        self.g = nk.GraphFromCoo(edges, n=self.n, weighted=len(rows) > 2, directed=directed)
        self.facts: dict[str, float] = {}

    def similarity(self) -> Values:
        """Scores the pairs that are two steps apart."""
        pairs = self.nk.linkprediction.MissingLinksFinder(self.g).findAtDistance(2)
        scored = self.nk.linkprediction.JaccardIndex(self.g).runOn(pairs)

        def best() -> Any:
            scores = np.zeros((self.n, self.n))
            for (u, v), score in scored:
                scores[u, v] = scores[v, u] = score
            return where_positive(np.partition(scores, -10)[:, -10:].sum(axis=1))

        return best

    def nearest(self) -> Values:
        """Searches from a new vertex beside the sources."""
        start = self.g.addNode()
        for v in FIRST:
            self.g.addEdge(start, v, 0)
        search = self.nk.distance.Dijkstra(self.g, start, storePaths=False).run()
        return lambda: [d if d < 1e300 else np.inf for d in search.getDistances()[:-1]]

    def depths(self) -> Values:
        """Adds up each source's depths."""
        search = self.nk.distance.SPSP(self.g, FIRST).run()
        return lambda: [sum(d for d in row if d < 1e300) for row in search.getDistances()]

    def closeness(self) -> Values:
        """Has the variant of NetworkX."""
        variant = self.nk.centrality.ClosenessVariant.GENERALIZED
        return scores_of(self.nk.centrality.Closeness(self.g, True, variant))

    def harmonic(self) -> Values:
        """Is exact."""
        return scores_of(self.nk.centrality.HarmonicCloseness(self.g, normalized=False))

    def eigenvector(self) -> Values:
        """Is a power iteration too."""
        return scores_of(self.nk.centrality.EigenvectorCentrality(self.g, tol=1e-9))

    def katz(self) -> Values:
        """Leaves out the walk of no edges, whose weight the equation of vertex 0 gives away."""
        alpha = 0.0005
        scores = scores_of(self.nk.centrality.KatzCentrality(self.g, alpha, 0, 1e-9))

        def with_empty_walks() -> Any:
            x = scores()
            around = [sum(x[u] for u in self.g.iterNeighbors(0)), self.g.degree(0)]
            y = x + (x[0] - alpha * around[0]) / (alpha * around[1])
            return y / np.linalg.norm(y)

        return with_empty_walks

    def betweenness(self) -> Values:
        """Counts each pair in both directions."""
        scores = scores_of(self.nk.centrality.Betweenness(self.g))
        return lambda: scores() / 2

    def degree(self) -> Values:
        """Adds up the weights."""
        found = [self.g.weightedDegree(v) for v in range(self.n)]
        return lambda: found

    def leiden(self) -> Values:
        """Has its default settings."""
        found = self.nk.community.ParallelLeiden(self.g).run()
        return lambda: found.getPartition().getVector()

    def forest(self) -> Values:
        """Adds up the forest's weights."""
        kruskal = self.nk.graph.KruskalMSF(self.g)
        kruskal.run()
        return lambda: [kruskal.getTotalWeight()]


def scores_of(centrality: Any) -> Values:
    """Runs one of NetworKit's centralities."""
    centrality.run()
    return lambda: np.array(centrality.scores())


def where_positive(sums: Any) -> Any:
    """Marks the vertices that would have no row."""
    return np.where(sums > 0, sums, np.nan)


def main(library: str, question: str, path: str, output: str) -> None:
    """Times the reading and the question, but neither the imports nor the values."""
    module = importlib.import_module(library.lower())
    random.seed(1)  # igraph draws from it.
    began = time.perf_counter()
    graph = (Igraph if library == "igraph" else NetworKit)(module, path, question == "cycles")
    read = time.perf_counter()
    values = getattr(graph, question)()
    ended = time.perf_counter()
    with open(output, "w", encoding="ascii") as file:
        file.writelines(f"{v} {float(x)!r}\n" for v, x in enumerate(values()) if not np.isnan(x))
    print(json.dumps({"total": ended - began, "compute": ended - read} | graph.facts), flush=True)
    os._exit(0)  # Freeing the graph is no part of the result.


if __name__ == "__main__":
    main(*sys.argv[1:])
