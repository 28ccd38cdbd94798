"""Ask the built-in programs about a data frame or a file. Nothing is computed here: a question is a plan for bspctl."""

from .cluster import Cluster, connect
from .graph import Graph, Size
from .job import Job, JobError

__all__ = ["Cluster", "Graph", "Job", "JobError", "Size", "connect"]
