"""Writes a plan to a file, and has bspctl run it here or submit it to a cluster."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from .._errors import Error
from . import command, plan
from .job import Job, explain
from .programs import Frame
from .scratch import Scratch
from .tables import write


def launch(
    top: plan.Section,
    sections: dict[str, Any],
    *,
    profile: str | None,
    read: Callable[[Any, Mapping[str, str]], Frame],
    names: Mapping[str, str],
    progress: bool | None,
) -> Job[Frame]:
    """Return the job of a plan. Without a profile it has ended, and holds the folder with its result."""
    scratch, stdin = Scratch(), None
    try:
        words = ["submit", str(scratch.path / "plan.toml"), f"--cluster={profile or ''}"]
        if profile:
            sections, stdin = _staged(sections)
            names = {**names, "standard input": names.get(str(stdin), "")}
            words += ["--detach", *([] if top.get("output") else ["--output=-", "--output-format=parquet"])]
        else:
            words += ["--json", f"--report={scratch.path / 'report.html'}"]
            top = {**top, "output": top.get("output") or "result.parquet"}
        steps = [_with_id_files(step, scratch.path, i) for i, step in enumerate(sections["step"])]
        (scratch.path / "plan.toml").write_text(plan.toml(top, **{**sections, "step": steps}), encoding="utf-8")
        outcome = command.run(words, stdin=stdin, progress=progress)
        if not outcome.output:
            raise Error(explain(outcome.error or "", names))
        status = _first_status(words[2], outcome.output.decode().strip()) if profile else json.loads(outcome.output)
        job = Job(
            status, profile=profile, read=read, names=names, progress=progress, scratch=None if profile else scratch
        )
        if profile or job.state != "succeeded":
            scratch.remove()
        return job
    except BaseException:
        scratch.remove()
        raise


def _staged(sections: dict[str, Any]) -> tuple[dict[str, Any], Path | None]:
    """Have the client send the frames' files. Standard input may be the largest, so it has the edges."""
    (edges,), stdin = sections["edges"], None
    if isinstance(edges["input"], Path):
        edges, stdin = {**edges, "input": "-"}, edges["input"]
    vertices = [
        {**table, "input": f"upload://{table['input']}"} if isinstance(table["input"], Path) else table
        for table in sections["vertices"]
    ]
    return {**sections, "edges": [edges], "vertices": vertices}, stdin


def _with_id_files(step: plan.Section, folder: Path, number: int) -> plan.Section:
    step = dict(step)
    for i, (key, value) in enumerate(step.items()):
        if isinstance(value, pa.Table):
            step[key] = f"@ids-{number}{i:02}.parquet"
            write(value, folder / step[key][1:])
    return step


def _first_status(cluster: str, job: str) -> Any:
    """If this fails the caller never learns of the job, so it must not go on."""
    try:
        return command.ask("job", "status", cluster, job)
    except BaseException:
        command.run(["job", "kill", cluster, job])
        raise
