"""What NetworkX is told of the backend when it is imported."""

from __future__ import annotations

# The functions of each module.
FUNCTIONS = {
    "ranks": (
        *("pagerank", "hits", "eigenvector_centrality", "eigenvector_centrality_numpy"),
        *("katz_centrality", "katz_centrality_numpy"),
        *("degree_centrality", "in_degree_centrality", "out_degree_centrality"),
        *("closeness_centrality", "harmonic_centrality", "betweenness_centrality", "generate_random_paths"),
    ),
    "searches": (
        *("shortest_path_length", "has_path", "descendants", "ancestors", "descendants_at_distance"),
        *("single_source_shortest_path_length", "single_target_shortest_path_length", "all_pairs_shortest_path_length"),
        *("single_source_dijkstra_path_length", "multi_source_dijkstra_path_length", "all_pairs_dijkstra_path_length"),
        *("dijkstra_path_length", "single_source_shortest_path", "dijkstra_path"),
        *(
            "single_source_dijkstra",
            "multi_source_dijkstra",
            "single_source_dijkstra_path",
            "multi_source_dijkstra_path",
        ),
    ),
    "components": (
        *("connected_components", "number_connected_components", "is_connected", "node_connected_component"),
        *("weakly_connected_components", "number_weakly_connected_components", "is_weakly_connected"),
        *("strongly_connected_components", "number_strongly_connected_components", "is_strongly_connected"),
    ),
    "groups": (
        *("core_number", "k_core", "k_shell", "k_crust", "k_corona", "louvain_communities", "leiden_communities"),
        *("minimum_spanning_edges", "maximum_spanning_edges", "minimum_spanning_tree", "maximum_spanning_tree"),
    ),
    "neighbours": (
        *("triangles", "clustering", "average_clustering", "transitivity"),
        *("jaccard_coefficient", "adamic_adar_index", "simple_cycles"),
    ),
}


def describe() -> dict[str, object]:
    """Return the backend's entry for NetworkX's help."""
    return {
        "backend_name": "lockstep",
        "project": "lockstep-bsp",
        "package": "lockstep",
        "short_summary": "Lockstep's graph engine, on all the cores of this machine.",
        "functions": {name: {} for names in FUNCTIONS.values() for name in names},
    }
