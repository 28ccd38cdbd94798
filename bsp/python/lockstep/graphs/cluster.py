"""A cluster, as its client sees it."""

from __future__ import annotations

import os
from typing import Any

from .._errors import Error
from . import command, frames
from .graph import Graph
from .job import Job
from .tables import absolute


class Cluster:
    """A cluster that `connect` has reached."""

    def __init__(self, profile: str) -> None:
        self._profile = profile

    def graph(self, edges: Any, *columns: Any, **options: Any) -> Graph[Any]:
        """Return a graph whose questions run on this cluster. It takes the arguments of `Graph`.

        A path must be one that the cluster sees. A frame is sent to the cluster's store, unless it is there already.
        """
        graph: Graph[Any] = Graph(edges, *columns, **options)
        graph._profile = self._profile
        return graph

    def job(self, id: str) -> Job[Any]:
        """Return a job by its ID, whoever submitted it. Its result has the ids as the engine spells them."""
        return self._job(command.ask("job", "status", f"--cluster={self._profile}", "--", id))

    def jobs(self, ended: int = 100) -> list[Job[Any]]:
        """Return the jobs that have not ended and the latest that have, newest first."""
        return list(map(self._job, command.ask("job", "list", f"--cluster={self._profile}", f"--ended={ended}")))

    def status(self) -> dict[str, Any]:
        """Return all that `bspctl cluster status --json` gives."""
        return dict(command.ask("cluster", "status", f"--cluster={self._profile}"))

    def _job(self, status: dict[str, Any]) -> Job[Any]:
        return Job(status, profile=self._profile, read=lambda table, _: _frame(table))

    def __repr__(self) -> str:
        return f"<lockstep.Cluster {self._profile}>"


def _frame(table: Any) -> Any:
    library = frames.library_named(None)
    return library.join({name: library.restore(frames.Column(table[name])) for name in table.column_names})


def connect(profile: str | os.PathLike[str] | None = None) -> Cluster:
    """Reach a cluster by its profile, by the folder that `bspctl cluster up` made, or else by BSP_CLUSTER."""
    if not (profile := profile or os.environ.get("BSP_CLUSTER")):
        raise Error("name a cluster's profile, here or in BSP_CLUSTER; bspctl cluster up starts one on this machine")
    cluster = Cluster(absolute(profile))
    cluster.status()
    return cluster
