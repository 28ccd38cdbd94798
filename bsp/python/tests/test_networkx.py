"""The backend against NetworkX itself, on the graphs that its own tests seldom have."""

import copy
import gc
import inspect
import itertools
import math
import pickle
import random
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

import networkx as nx
import pytest
from lockstep.networkx import Backend
from lockstep.networkx.info import FUNCTIONS

NODES = ["a", 1, (0, "x"), 2.5, frozenset([1]), "1", "", "NULL", -7, b"b", "a,b\n", 10**30]
A, B, ALONE = NODES[0], NODES[2], "alone"


def awkward(kind, seed, loops=True, weights=(None, 1, 2, 3, 5)):
    """Nodes of many types, one of them isolated, with repeated edges and missing weights."""
    rng, graph = random.Random(seed), kind(name="awkward")
    graph.add_node(ALONE, colour="red")
    nx.add_cycle(graph, NODES[:5])
    for u, v in [(A, B), (A, B), *[(B, B)] * loops, *(rng.sample(NODES, 2) for _ in range(18))]:
        if kind is not nx.DiGraph or loops or not graph.has_edge(v, u):
            graph.add_edge(u, v, **({} if (weight := rng.choice(weights)) is None else {"weight": weight}))
    return graph


GRAPHS = {
    "simple": awkward(nx.Graph, 1, loops=False, weights=[None]),
    "undirected": awkward(nx.Graph, 2),
    "one way": awkward(nx.DiGraph, 3, loops=False, weights=(0.0, 0.25, 1.5)),
    "directed": awkward(nx.DiGraph, 4),
    "multi": awkward(nx.MultiGraph, 5),
    "multi directed": awkward(nx.MultiDiGraph, 6),
    "edgeless": nx.empty_graph([A, B]),
    "null": nx.DiGraph(),
}
TIGHT = {"tol": 1e-12, "max_iter": 2000}
CALLS = {
    "pagerank": [TIGHT, {**TIGHT, "alpha": 0.5, "weight": None, "personalization": {A: 3, B: 1, ALONE: 0, "no": 1}}],
    "eigenvector_centrality": [{**TIGHT, "weight": "weight"}],
    "katz_centrality": [{**TIGHT, "alpha": 0.02, "beta": 3, "weight": "weight"}, {"alpha": 0.9, "max_iter": 50}],
    "katz_centrality_numpy": [{"alpha": 0.02}],
    "closeness_centrality": [{"distance": "weight"}],
    "harmonic_centrality": [{"distance": "weight"}],
    "betweenness_centrality": [{}, {"weight": "weight", "normalized": False}],
    "shortest_path_length": [{"target": A, "weight": "weight"}, {"source": A, "target": ALONE}],
    "has_path": [{"source": B, "target": A}],
    "descendants": [{"source": B}],
    "ancestors": [{"source": B}],
    "descendants_at_distance": [{"source": A, "distance": 2}],
    "single_source_shortest_path_length": [{"source": A, "cutoff": 1.5}, {"source": "no"}],
    "single_target_shortest_path_length": [{"target": A, "cutoff": 0}],
    "single_source_dijkstra_path_length": [{"source": A, "cutoff": 3}],
    "multi_source_dijkstra_path_length": [{"sources": [A, B]}],
    "all_pairs_dijkstra_path_length": [{"cutoff": 4}],
    "dijkstra_path_length": [{"source": B, "target": A}],
    "node_connected_component": [{"n": A}],
    "k_corona": [{"k": 2}],
    "triangles": [{}, {"nodes": [A, "no"]}],
    "clustering": [{}, {"nodes": B}],
    "minimum_spanning_edges": [{"data": False}],
    "adamic_adar_index": [{"ebunch": [(A, B), (B, NODES[1])]}],
    "simple_cycles": [{"length_bound": 4}],
}
# These may choose among several right answers, and have tests of their own.
CHOOSING = {"generate_random_paths", "louvain_communities", "leiden_communities", "single_source_shortest_path"}
CHOOSING |= {name for name in FUNCTIONS["searches"] if name.endswith(("dijkstra", "dijkstra_path"))}
NAMES = [name for names in FUNCTIONS.values() for name in names]


def function(name):
    return getattr(nx.community if name.endswith("communities") else nx, name)


def outcome(name, graph, **arguments):
    try:
        result = function(name)(graph, **arguments)
        if name == "simple_cycles":
            return Counter((len(cycle), frozenset(cycle)) for cycle in result)
        if name == "strongly_connected_components":
            return set(map(frozenset, result))
        return ("iterator", list(result)) if isinstance(result, Iterator) else result
    except (nx.NetworkXException, ZeroDivisionError, ValueError, KeyError) as error:
        return type(error)


def same(got, want):
    if isinstance(want, (int, float)) and not isinstance(want, bool):
        # NetworkX's own zeros and ones are an int in some places and a float in others.
        return (type(got) is type(want) or want == int(want)) and math.isclose(got, want, abs_tol=1e-7)
    if type(got) is not type(want):
        return False
    if isinstance(want, dict):
        return got.keys() == want.keys() and all(same(got[key], want[key]) for key in want)
    if isinstance(want, (list, tuple)):
        return len(got) == len(want) and all(map(same, got, want))
    return nx.utils.graphs_equal(got, want) if isinstance(want, nx.Graph) else got == want


@pytest.fixture(autouse=True)
def _quiet_cache():
    with nx.config(warnings_to_ignore={"cache"}):
        yield


@pytest.mark.parametrize("name", sorted(set(NAMES) - CHOOSING))
def test_it_agrees_with_networkx(name):
    for arguments in CALLS.get(name, [{}]):
        answered = 0
        for label, graph in GRAPHS.items():
            try:
                got = outcome(name, graph, backend="lockstep", **arguments)
            except NotImplementedError:
                continue
            answered += label != "null" and got is not nx.NetworkXNotImplemented
            want = outcome(name, graph, **arguments)
            assert same(got, want), f"{label}, {arguments}: got {got}, want {want}"
        assert answered, f"it declined every graph with {arguments}"


@pytest.mark.parametrize("name", NAMES)
def test_it_has_the_parameters_of_networkx(name):
    theirs = [p for p in inspect.signature(function(name)).parameters if p not in ("backend", "backend_kwargs")]
    assert len(inspect.signature(getattr(Backend, name)).parameters) == len(theirs)


@pytest.mark.parametrize("label", ["one way", "multi"])
def test_paths_are_shortest(label):
    graph = GRAPHS[label]
    lengths, paths = nx.multi_source_dijkstra(graph, [A, B], backend="lockstep")
    assert lengths == nx.multi_source_dijkstra_path_length(graph, [A, B])
    assert list(lengths.values()) == sorted(lengths.values()) and paths.keys() == lengths.keys()
    assert all(type(length) is (int if label == "multi" else float) for length in lengths.values())
    filled = graph.copy()
    for *_, data in filled.edges(data=True):
        data.setdefault("weight", 1)
    for node, path in paths.items():
        assert path[0] in (A, B) and path[-1] == node and nx.path_weight(filled, path, "weight") == lengths[node]
    far = list(lengths)[-1]
    length, path = nx.multi_source_dijkstra(graph, [A, B], far, backend="lockstep")
    assert length == lengths[far] == nx.path_weight(filled, path, "weight") and path[-1] == far


def test_a_cycle_of_weight_zero_gives_paths():
    graph = nx.Graph([(3, 2, {"weight": 1}), (2, 1, {"weight": 0}), (1, 0, {"weight": 0}), (0, 2, {"weight": 0})])
    graph = nx.compose(nx.empty_graph(4), graph)
    paths = nx.single_source_dijkstra_path(graph, 3, backend="lockstep")
    assert all(path[0] == 3 and path[-1] == node and nx.is_simple_path(graph, path) for node, path in paths.items())
    assert len(paths) == 4


def test_a_strong_component_comes_after_those_that_it_reaches():
    graph = nx.gnm_random_graph(60, 80, seed=1, directed=True)
    condensed = nx.condensation(graph, list(nx.strongly_connected_components(graph, backend="lockstep")))
    assert condensed.edges and all(source > target for source, target in condensed.edges)


@pytest.mark.parametrize("name", ["louvain_communities", "leiden_communities"])
def test_communities_follow_the_weights(name):
    graph = nx.MultiGraph(nx.complete_graph("abcdef"))
    graph.add_edges_from([*itertools.combinations("ace", 2), *itertools.combinations("bdf", 2)], weight=20)
    graph.add_node(ALONE)
    assert function(name)(graph, backend="lockstep") == [set("ace"), set("bdf"), {ALONE}]


def test_walks_follow_the_weights():
    graph, visits = nx.DiGraph([("a", "b", {"weight": 9}), ("a", "c"), ("b", "a"), ("c", "a")]), {}
    walks = list(nx.generate_random_paths(graph, 3000, 2, visits, backend="lockstep"))
    assert len(walks) == 3000 and all(len(walk) == 3 and nx.is_path(graph, walk) for walk in walks)
    assert visits["c"] == {i for i, walk in enumerate(walks) if "c" in walk}
    # Both bounds are over seven standard deviations away.
    firsts = Counter(tuple(walk[:2]) for walk in walks)
    assert 720 < firsts["a", "b"] < 1080 and 30 < firsts["a", "c"] < 170


def test_sampled_betweenness_has_the_scale_of_the_exact():
    # Every source but the hub sees the same, so any sample gives the exact answer.
    got = nx.betweenness_centrality(nx.star_graph(20), k=5, backend="lockstep")
    assert same(got, nx.betweenness_centrality(nx.star_graph(20)))


@pytest.mark.parametrize("weight", [-1, math.nan, math.inf, None, "3", Fraction(1, 3), 2**53, 10**400])
def test_a_weight_that_would_be_misread_is_declined(weight):
    with pytest.raises(NotImplementedError):
        nx.dijkstra_path_length(nx.Graph([(0, 1, {"weight": weight})]), 0, 1, backend="lockstep")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("pagerank", {"dangling": {0: 1}}),
        ("pagerank", {"nstart": {0: 1}}),
        ("katz_centrality", {"normalized": False}),
        ("betweenness_centrality", {"endpoints": True}),
        ("betweenness_centrality", {"k": 2, "seed": 1}),
        ("louvain_communities", {"seed": 1}),
        ("dijkstra_path", {"source": 0, "target": 1, "weight": lambda *_: 1}),
        ("simple_cycles", {}),
    ],
)
def test_an_argument_that_cannot_be_honoured_is_declined(name, arguments):
    with pytest.raises(NotImplementedError) as raised:
        function(name)(nx.path_graph(4), backend="lockstep", **arguments)
    assert str(raised.value.__cause__).startswith("Lockstep ")


def test_a_refusal_of_the_engine_has_its_meaning():
    with pytest.raises(nx.PowerIterationFailedConvergence):
        nx.katz_centrality(nx.complete_graph(4), alpha=0.5, backend="lockstep")
    with pytest.raises(NotImplementedError) as raised:
        nx.eigenvector_centrality(nx.path_graph(4, nx.DiGraph), backend="lockstep")
    assert "without a cycle" in str(raised.value.__cause__)


def test_what_is_kept_follows_the_graph_and_goes_with_it(leftovers):
    graph = nx.path_graph(4)
    view = graph.subgraph([0, 1, 3])
    assert [nx.number_connected_components(g, backend="lockstep") for g in (graph, view)] == [1, 2]
    for twin in (copy.deepcopy(graph), pickle.loads(pickle.dumps(graph))):
        assert nx.number_connected_components(twin, backend="lockstep") == 1
    graph.remove_edge(0, 1)
    assert [nx.number_connected_components(g, backend="lockstep") for g in (graph, view)] == [2, 3]
    del graph, view, twin
    gc.collect()
    assert leftovers() == []


def test_by_priority_it_takes_only_what_is_worth_a_job():
    with nx.config.backend_priority(algos=["lockstep"]):
        for size, name, taken in [(50, "triangles", False), (5000, "triangles", True), (5000, "is_connected", False)]:
            function(name)(graph := nx.path_graph(size))
            assert ("backends" in graph.__networkx_cache__) == taken


def test_importing_networkx_stays_light():
    code = "import networkx, sys; assert 'lockstep' in networkx.pagerank.backends and 'pyarrow' not in sys.modules"
    subprocess.run([sys.executable, "-Werror", "-c", code], check=True)
