"""A job that has run here, or was submitted to a cluster."""

from __future__ import annotations

import html
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Mapping
from typing import Any, Generic

import pyarrow.parquet as pq

from .._errors import Error
from . import command
from .programs import Frame
from .scratch import Scratch

_ENDED = ("succeeded", "failed", "killed")
# What bspctl says of the plan's file, which the user never saw.
_OF_THE_PLAN = re.compile(
    r"\S*/plan\.toml: |\[\[(edges|step)\]\] 1: |(?<=[:;] )\S*ids-\d+\.parquet: |; if that is a header.*"
)
_KEYWORDS = "\nIn Python such a flag is a keyword: --missing= is missing='', and --columns is source, target and weight"


def explain(message: str, names: Mapping[str, str]) -> str:
    """Return the engine's message with names for the temporary files in it."""
    for path, name in names.items():
        message = message.replace(path, name)
    message = re.sub(r"\S*/artifacts/[0-9a-f]{64}", "the frame of vertices", message)
    return re.sub(r"\nIn a plan, write such a flag.*", _KEYWORDS, _OF_THE_PLAN.sub("", message))


def _depth() -> int:
    """Return the level of the user's own call, for a warning."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe(1)))
    return next(level for level, name in enumerate(modules, 1) if not name.startswith("lockstep."))


class JobError(Error):
    """A job failed or was killed."""

    job: Job[Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return JobError, self.args  # The job stays behind when a pool of processes passes the error on.


class Job(Generic[Frame]):
    """A job. Its attributes are as of the last call of a method; `refresh` brings them up to date."""

    def __init__(
        self,
        status: dict[str, Any],
        *,
        profile: str | None,
        read: Callable[[Any, Mapping[str, str]], Frame],
        names: Mapping[str, str] | None = None,
        progress: bool | None = None,
        scratch: Scratch | None = None,
    ) -> None:
        self.status = status
        """All that `bspctl job status --json` gives."""
        self._profile, self._read, self._names, self._progress = profile, read, names or {}, progress
        self._scratch, self._report = scratch, ""
        if scratch and (page := scratch.path / "report.html").exists():
            self._report = page.read_text(encoding="utf-8")

    @property
    def id(self) -> str:
        """What `Cluster.job` and `bspctl job` know it by."""
        return str(self.status["id"])

    @property
    def state(self) -> str:
        """waiting, running, suspended, succeeded, failed or killed."""
        return str(self.status["state"])

    @property
    def summary(self) -> dict[str, str]:
        """The lines of its summary."""
        return {fact["name"]: explain(fact["value"], self._names) for fact in self.status.get("summary", [])}

    @property
    def numbers(self) -> dict[str, float]:
        """The summary's figures, such as "vertices" or "modularity"."""
        return dict(self.status.get("numbers", {}))

    @property
    def seconds(self) -> dict[str, float]:
        """The time that it took to "load", "compute" and "write"."""
        return dict(self.status["seconds"])

    def refresh(self) -> Job[Frame]:
        """Ask the cluster how far the job is."""
        return self._change("status") if self._profile else self

    def kill(self) -> Job[Frame]:
        """End the job, unless it has ended. It then publishes nothing."""
        return self._change("kill") if self._profile else self

    def suspend(self, grace: float | None = None) -> Job[Frame]:
        """Stop the job at its next checkpoint, or else after `grace` seconds, and free its slots until `resume`."""
        return self._change("suspend", *([] if grace is None else [f"--grace={grace:f}s"]))

    def resume(self) -> Job[Frame]:
        """Let a job go on from its checkpoint, if it was suspended or failed for a cause that may have passed."""
        return self._change("resume")

    def wait(self, timeout: float | None = None) -> Job[Frame]:
        """Wait for the job's end, and raise JobError unless it succeeded.

        After `timeout` seconds it raises TimeoutError. Neither that nor an interrupt ends the job.
        """
        if self.state not in _ENDED:
            self._follow(timeout)
        if self.state != "succeeded":
            cause = f"failed: {self.status.get('error')}" if self.state == "failed" else "was killed"
            error = JobError(explain(f"{self.status['name']} {cause}", self._names))
            error.job = self
            raise error
        return self

    def result(self) -> Frame:
        """Wait for the job, and return its table. It must have named no output."""
        if self.wait()._scratch is None:
            self._follow(None)
        if self._scratch is None or not (path := self._scratch.path / "result.parquet").exists():
            raise Error(f"job {self.id} kept no table to return; its output is {self.status.get('output', 'text')}")
        summary = self.summary
        for name, value in summary.items():
            if name.endswith(("stopped", "not converged")):
                warnings.warn(f"{self.status['name']}: {name}: {value}", RuntimeWarning, stacklevel=_depth())
        with pq.ParquetFile(path) as file:
            return self._read(file.read() if file.num_row_groups else file.schema_arrow.empty_table(), summary)

    def report(self) -> str:
        """Return the job's dashboard page, as HTML that needs no other file."""
        return self._report or self._print("report")

    def logs(self) -> str:
        """Return what the job's workers on a cluster have printed."""
        return self._print("logs")

    def _words(self, verb: str, *flags: str) -> list[str]:
        if self._profile is None:
            raise Error(f"job {self.id} ran on this machine and has ended; {verb} is for a job on a cluster")
        return ["job", verb, f"--cluster={self._profile}", *flags, "--", self.id]

    def _change(self, verb: str, *flags: str) -> Job[Frame]:
        self.status = command.ask(*self._words(verb, *flags))
        return self

    def _print(self, verb: str) -> str:
        outcome = command.run(self._words(verb))
        if outcome.error is not None:
            raise Error(outcome.error)
        return outcome.output.decode(errors="replace")

    def _follow(self, timeout: float | None) -> None:
        """Wait for the job, which brings its result too."""
        scratch = Scratch()
        try:
            kept = self.status.get("output_format") == "parquet" and not self.status.get("output")
            printed = scratch.path / ("result.parquet" if kept else "text")
            outcome = command.run(self._words("wait"), stdout=printed, progress=self._progress, timeout=timeout)
            if outcome.error is None:
                self._scratch = scratch
            if self.refresh().state not in ("failed", "killed") and outcome.error is not None:
                raise Error(outcome.error)
        finally:
            if self._scratch is not scratch:
                scratch.remove()

    def _discard(self) -> None:
        """Remove the file of a result that has been returned."""
        if self._scratch:
            self._scratch.remove()

    def __repr__(self) -> str:
        lines = "".join(f"\n  {name}: {value}" for name, value in self.summary.items())
        return f"<lockstep.Job {self.id}, {self.status['name']}: {self.state}{lines}>"

    def _repr_html_(self) -> str:
        facts = {"job": f"{self.status['name']} ({self.id})", "state": self.state, **self.summary}
        facts["time"] = ", ".join(f"{phase} {seconds:.3f} s" for phase, seconds in self.seconds.items())
        cells = (map(html.escape, fact) for fact in facts.items())
        rows = "".join(f'<tr><th>{name}</th><td style="text-align: left">{value}</td></tr>' for name, value in cells)
        return f"<table>{rows}</table>"
