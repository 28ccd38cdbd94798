"""Run NetworkX's own tests of the functions that the backend has, and hold the manual to the number that ran on it.

Arguments go to pytest. What the backend lacks or declines falls back to NetworkX, so no test is marked as failing.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

os.environ.update(NETWORKX_TEST_BACKEND="lockstep", NETWORKX_FALLBACK_TO_NX="True")

import lockstep
import networkx as nx
import pytest

_MANUAL = Path(__file__).parents[3] / "docs" / "python.md"
_TESTS = {
    "": "cluster core cycles link_prediction dag similarity",
    "centrality": "betweenness_centrality closeness_centrality degree_centrality eigenvector_centrality "
    "harmonic_centrality katz_centrality",
    "community": "leiden louvain",
    "components": "connected strongly_connected weakly_connected",
    "link_analysis": "hits pagerank",
    "shortest_paths": "generic unweighted weighted",
    "traversal": "bfs",
    "tree": "mst",
}
# These files are mostly about other functions, some of which ask for thousands of tiny searches.
_ONLY = {
    "test_cycles.py": "TestCycleEnumeration|simple_cycles",
    "test_dag.py": "ancestors|descendants",
    "test_mst.py": "TestBoruvka|TestKruskal|TestPrim",
    "test_similarity.py": "random_paths",
}


class _Tally:
    """Counts the tests that passed, and those of them in which the engine ran a job."""

    def __init__(self, patch: pytest.MonkeyPatch) -> None:
        self.jobs = self.passed = self.on_lockstep = 0
        submit = lockstep.Graph.submit

        def counted(*args: Any, **options: Any) -> Any:
            self.jobs += 1
            return submit(*args, **options)

        patch.setattr(lockstep.Graph, "submit", counted)

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if re.search(_ONLY.get(item.path.name, ""), item.nodeid)]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Iterator[None]:
        before = self.jobs
        yield
        self.passed += 1
        self.on_lockstep += self.jobs > before


def _main() -> int | str:
    algorithms = Path(nx.__file__).parent / "algorithms"
    files = [
        algorithms / part / "tests" / f"test_{name}.py" for part, names in _TESTS.items() for name in names.split()
    ]
    tally = _Tally(pytest.MonkeyPatch())
    options = ["--quiet", "-p", "no:cacheprovider", f"--confcutdir={algorithms.parent}", *sys.argv[1:]]
    if failed := pytest.main([*options, *map(str, files)], plugins=[tally]):
        return failed
    claim = f"of NetworkX {nx.__version__}, all {tally.passed} pass, and {tally.on_lockstep} of them run on Lockstep"
    print(f"In the tests {claim}, in {tally.jobs} jobs.")
    return 0 if sys.argv[1:] or claim in " ".join(_MANUAL.read_text().split()) else f"Put those figures in {_MANUAL}."


if __name__ == "__main__":
    sys.exit(_main())
