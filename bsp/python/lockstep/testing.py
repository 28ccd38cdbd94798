"""Test a Lockstep program from Python, with pytest or unittest."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from subprocess import PIPE
from typing import Union

from . import _bspctl

_Path = Union[str, "os.PathLike[str]"]


@dataclass(frozen=True)
class Result:
    """What a job gave."""

    parts: list[str]
    """Each task's output, by rank."""
    counters: dict[str, int]
    """The counters, summed over the tasks."""
    summary: dict[str, str]
    """The lines of the summary."""

    @property
    def output(self) -> str:
        """All the parts, joined."""
        return "".join(self.parts)


def check(
    script: _Path,
    *,
    tasks: Iterable[int] = (1, 2, 5),
    inputs: Iterable[_Path] = (),
    files: Iterable[_Path] = (),
    args: Iterable[str] = (),
) -> list[Result]:
    """Run a script with each number of tasks, and return the results.

    Each job is then run again, crashed and restored at every superstep, in new processes. So a variable that
    was left out of the state is lost, even a module's. AssertionError says what differed, or why a job failed.
    """
    command = ["check", os.path.abspath(script), "--json"]
    command += [f"--tasks={n}" for n in tasks]
    command += [f"--input={os.fspath(path)}" for path in inputs]
    command += [f"--file={os.fspath(path)}" for path in files]
    # The script gets this interpreter, and so the packages that the test has.
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)])
    with _bspctl.started([*command, "--", *args], {"PATH": path}, stdout=PIPE, stderr=PIPE) as child:
        printed, errors = child.communicate()
    if child.returncode != 0:
        raise AssertionError(errors.decode(errors="replace").strip())
    return [Result(job["parts"], job["counters"], job["summary"]) for job in json.loads(printed)]
