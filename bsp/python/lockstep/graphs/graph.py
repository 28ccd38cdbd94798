"""A graph is some tables and the steps so far. Each question completes that to a plan."""

from __future__ import annotations

import contextlib
import copy
import os
import re
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, TypeVar, overload

import pyarrow as pa

from .._errors import Error
from . import plan
from .job import Job
from .launch import launch
from .programs import ID_OPTIONS, Frame, Programs
from .scratch import Scratch
from .tables import Tables, absolute

# The options that are the job's, and neither a table's nor a program's.
_JOB_OPTIONS = {
    *("name", "tasks", "memory", "priority", "queue"),
    *("checkpoint_every", "barrier_window", "max_attempts", "superstep_timeout"),
    *("output", "output_format", "edges_output", "overwrite"),
}
# A frame of fewer rows loads in less time than a job that saved it would take to start.
_WORTH_SAVING = 100_000


class _DataFrame(Protocol):
    def head(self) -> object: ...


_Native = TypeVar("_Native", bound=_DataFrame)


class Size(NamedTuple):
    """How large a graph is. A repeated edge counts once."""

    vertices: int
    edges: int


class _Copy:
    """The saved copy of some tables, which the graphs that differ only in their steps share."""

    def __init__(self) -> None:
        self.scratch: Scratch | None = None
        self.stamps: object = None
        self.lock = threading.Lock()


class Graph(Programs[Frame]):
    """A graph from a frame or from files. No method changes it: `where`, `step` and `keep` return a new one.

    Args:
        edges: a pandas, Polars or Arrow frame with a row for each edge; or a path, a glob or a URL, or a list of them.
        source: the column of the edges' sources. In a frame the default is "source"; in a file it is detected.
        target: likewise.
        weight: the column of the weights, which every program that can use weights then does.
        vertices: a frame or a path with more vertices, in its column "id" or else its first. Its other columns come out
            in the results. A list of ids will do too. With two kinds, it is a dict with such a table for either.
        kinds: what the sources and the targets are, such as ("user", "film"). Results then have a column "kind".
        undirected: whether every edge goes both ways.
        frames: the library of the results, if not that of the edges. For files it is the first of these installed.
        progress: whether to show how a long job is doing. The default is to do so in a notebook or at a prompt.
        options: any other flag of `bspctl submit` for reading or for the job, such as missing, count_repeats or tasks.
    """

    @overload
    def __init__(
        self: Graph[_Native],
        edges: _Native,
        source: Hashable = None,
        target: Hashable = None,
        weight: Hashable = None,
        *,
        frames: None = None,
        **options: Any,
    ) -> None: ...

    @overload
    def __init__(
        self: Graph[Any],
        edges: object,
        source: Hashable = None,
        target: Hashable = None,
        weight: Hashable = None,
        *,
        vertices: object = None,
        kinds: Sequence[str] | None = None,
        undirected: bool | None = None,
        frames: Literal["pandas", "polars", "pyarrow"] | None = None,
        progress: bool | None = None,
        **options: Any,
    ) -> None: ...

    def __init__(
        self,
        edges: object,
        source: Hashable = None,
        target: Hashable = None,
        weight: Hashable = None,
        *,
        vertices: object = None,
        kinds: Sequence[str] | None = None,
        undirected: bool | None = None,
        frames: str | None = None,
        progress: bool | None = None,
        **options: Any,
    ) -> None:
        self._job_options, reading = _split(options)
        roles = {"source": source, "target": target, "weight": weight}
        roles = {role: label for role, label in roles.items() if label is not None}
        self._where = _listed(reading.pop("where", []))
        self._tables = Tables(edges, roles, vertices, kinds, frames, {"undirected": undirected, **reading})
        self._steps: list[dict[str, Any]] = []
        self._copy = _Copy()
        self._saved: str | None = None  # where `save` has put it
        self._stored_ids: set[str] = set()  # the columns of ids that were saved with the graph
        self._size: Size | None = None
        self._profile: str | None = None
        self._progress = progress
        self._last: list[Job[Frame]] = []

    def where(self, condition: str) -> Graph[Frame]:
        """Return the graph of the edges' rows that meet a condition, such as "type == 'TRANSFER' and amount >= 100"."""
        if self._steps:
            raise Error("where chooses among the rows of the edges, so it must come before any step or keep")
        if self._saved:
            raise Error("a saved graph has no rows to choose among; call where before save")
        return self._with(_where=[*self._where, condition], _copy=_Copy())

    def step(self, *programs: str, as_: str | Sequence[str] | None = None, **options: Any) -> Graph[Frame]:
        """Return this graph with the columns of some programs, for `keep` and the results. `as_` names the columns."""
        if not programs:
            raise TypeError("step needs the name of a program")
        step = {"run": ",".join(programs), "as": as_ and _listed(as_), **options}
        for name in step["run"].split(","):
            for option in ID_OPTIONS.get(name, []):
                if options.get(option) is not None:
                    step[option] = self._id_table(option, options[option])
        return self._with(_steps=[*self._steps, step])

    def keep(self, condition: str) -> Graph[Frame]:
        """Return the vertices that meet a condition on id, kind and the columns so far, with the edges among them."""
        return self._with(_steps=[*self._steps, {"keep": condition}])

    def keep_largest(self, column: str) -> Graph[Frame]:
        """Return the largest group of vertices with one value in a column, such as "component"."""
        return self._with(_steps=[*self._steps, {"keep_largest": column}])

    def run(self, *programs: str, **options: Any) -> Frame:
        """Run the steps so far and then some programs, and return one table. An interrupt ends the job.

        An option goes to every program that has it. `top` keeps the best rows by the last program's first column.
        """
        if "output" in options:
            raise TypeError("run returns the result; to write it to an output, call submit")
        return _collect(self.submit(*programs, **options))

    def submit(self, *programs: str, **options: Any) -> Job[Frame]:
        """Start what `run` would, and return the job. On a cluster it goes on by itself; otherwise it has ended.

        With `output`, a path or a URL, the result goes there and not to `Job.result`.
        """
        own, options = _split(options)
        own["top"] = options.pop("top", None)
        graph = self.step(*programs, **options) if programs or options else self
        if not any("run" in step for step in graph._steps):
            raise TypeError("name a program to run, such as 'wcc'")
        job = graph._start(own)
        self._last[:] = [job]
        return job if self._profile else job.wait()

    def edges(self) -> Frame:
        """Return the edges that are left: source, target and any weight. A repeated edge comes once."""
        self._require_local("submit('degree', edges_output=URL) writes its edges")
        return _collect(self._with_a_program()._start({"name": "edges"}, edges=True))

    def size(self) -> Size:
        """Count the vertices and the edges that are left."""
        if all("run" in step for step in self._steps):
            numbers = _finish(self._with(_steps=[])._with_a_program()._start({"top": 1, "name": "size"})).numbers
            self._size = Size(int(numbers["vertices"]), int(numbers["edges"]))
        else:
            self._require_local("save(URL).size() counts what a keep has left")
            scratch = Scratch()
            try:
                saved = self._save(scratch.path / "graph", name="size").summary["saved"]
            finally:
                scratch.remove()
            self._size = Size(*map(int, re.findall(r"\d+", saved)[:2]))
        return self._size

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> Graph[Frame]:
        """Store the graph that is left in a folder, with its columns, and return it. `Graph(path)` opens it later."""
        self._last[:] = [job := self._save(absolute(path), overwrite=overwrite)]
        ids = plan.id_columns(self._steps, self._stored_ids, job.summary["saved"].partition(", with ")[2].split(", "))
        return self._with(_steps=[], _copy=_Copy(), _saved=absolute(path), _stored_ids=ids)

    @property
    def last_job(self) -> Job[Frame]:
        """The job of the latest question to this graph or to a relative, with its summary and its report."""
        if not self._last:
            raise Error("the graph has not been asked anything yet")
        return self._last[0]

    def _with(self, **changes: Any) -> Graph[Frame]:
        graph = copy.copy(self)
        vars(graph).update(changes, _size=None)
        return graph

    def _with_a_program(self) -> Graph[Frame]:
        """A plan needs one, and this one costs nothing."""
        return self.step("degree", as_=["edges in", "edges out"], weighted=False)

    def _require_local(self, instead: str) -> None:
        if self._profile:
            raise Error(f"this graph is on a cluster, where {instead}")

    def _id_table(self, option: str, ids: Any) -> Any:
        """Return the table of an argument. In a file ids need no escapes, and may be any number."""
        if isinstance(ids, Mapping) and ids and option == "personalize":
            return pa.table({"id": self._tables.ids.words(ids), "weight": [float(w) for w in ids.values()]})
        if option == "personalize" and hasattr(ids, "to_dict") and "float" in str(getattr(ids, "dtype", "")).lower():
            raise TypeError("a series of floats could be ids or weights; pass its tolist() or its to_dict()")
        pair = isinstance(ids, tuple) and len(ids) == 2 and ids[0] in (self._tables.edges["kinds"] or ())
        single = pair or isinstance(ids, (str, bytes)) or not isinstance(ids, Iterable)
        if not (words := self._tables.ids.words([ids] if single else ids)):
            raise Error("a list of ids is empty")
        return pa.table({"id": words})

    def _save(self, path: str | Path, **options: Any) -> Job[Frame]:
        return _finish(self.step("save")._start({"output": f"{path}/", **options}))

    def _start(self, options: plan.Section, edges: bool = False) -> Job[Frame]:
        """Run the plan here, or submit it to the cluster. Here it reads a saved copy of the tables, if that pays."""
        if self._saved:
            return self._launch({"edges": [{"input": self._saved}], "vertices": []}, options, edges)
        tables = self._tables
        sections = {"edges": [{**tables.edges, "where": self._where or None}], "vertices": tables.vertices}
        small = tables.rows is not None and tables.rows < _WORTH_SAVING
        if not (self._profile or small or _is_saved(tables.edges["input"])):
            copied = self._copied(sections, options)
            job = self._launch({"edges": [{"input": copied.path / "graph"}]}, options, edges)
            # The copy has only the weights that need no guess, and does not open for a program that wants others.
            # The tables have the answer then, or the better error.
            if job.state != "failed" or "vertices" in job.numbers:
                return job
        return self._launch(sections, options, edges)

    def _copied(self, sections: dict[str, Any], options: plan.Section) -> Scratch:
        """Return the saved copy of the tables, which is made on first use and again when their files have changed."""
        saved, stamps = self._copy, self._tables.stamps()
        with saved.lock:
            if saved.scratch is None or saved.stamps != stamps:
                saved.scratch, scratch = None, Scratch()
                load = {"output": f"{scratch.path}/graph", "name": "load", "memory": options.get("memory")}
                try:
                    self._with(_steps=[{"run": "save"}])._launch(sections, load).wait()
                except BaseException:
                    scratch.remove()
                    raise
                saved.scratch, saved.stamps = scratch, stamps
            return saved.scratch

    def _launch(self, sections: dict[str, Any], options: plan.Section, edges: bool = False) -> Job[Frame]:
        programs = ",".join(step["run"] for step in self._steps if "run" in step)
        given = {key: value for key, value in options.items() if value is not None}
        top = {"name": programs[:200], **self._job_options, **given}
        top.update({key: absolute(top[key]) for key in ("output", "edges_output") if top.get(key)})
        if edges:
            top.update(edges_output="result.parquet", output="vertices.parquet")
        return launch(
            top,
            {**sections, "step": self._steps},
            profile=self._profile,
            read=self._reader(edges),
            names=self._tables.frames,
            progress=self._progress,
        )

    def _reader(self, edges: bool) -> Callable[[Any, Mapping[str, str]], Frame]:
        """Return what turns the job's table into a frame. The graph holds its last job, so this must not hold it."""
        tables, steps, stored = self._tables, self._steps, self._stored_ids

        def read(table: Any, summary: Mapping[str, str]) -> Any:
            ids = {"source", "target"} if edges else plan.id_columns(steps, stored, table.column_names)
            return tables.restore(table, ids, kinded="," in summary.get("kinds", ""))

        return read

    def _describe(self, size: Size | None) -> str:
        facts = [f"{size.vertices:,} vertices and {size.edges:,} edges"] if size else []
        facts += [f"where {condition}" for condition in self._where]
        facts += [step.get("run") or " ".join(*step.items()) for step in self._steps]
        return f"<lockstep.Graph: {'; '.join(facts)}>" if facts else "<lockstep.Graph>"

    def __repr__(self) -> str:
        return self._describe(self._size)

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        """IPython shows the size, unless that would put a job on a cluster's queue."""
        printer.text(self._describe(self._size if self._profile else self.size()))


def _split(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the job's options, and the others."""
    return (
        {name: value for name, value in options.items() if name in _JOB_OPTIONS},
        {name: value for name, value in options.items() if name not in _JOB_OPTIONS},
    )


def _listed(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _is_saved(inputs: Any) -> bool:
    return isinstance(inputs, list) and os.path.exists(os.path.join(inputs[0], "part-00000.lockstep"))


def _finish(job: Job[Frame]) -> Job[Frame]:
    """Wait for a job that nobody else knows of, and so end it if the wait is interrupted."""
    try:
        return job.wait()
    except BaseException:
        if job.state != "failed":  # That one may yet be resumed.
            with contextlib.suppress(Error):
                job.kill()
        raise


def _collect(job: Job[Frame]) -> Frame:
    try:
        return _finish(job).result()
    finally:
        job._discard()
