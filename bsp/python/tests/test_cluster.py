"""What a scheduler needs of a cluster."""

import os
import signal

import lockstep
import pandas as pd
import polars as pl
import pytest

ENDLESS = {"iterations": 10**9}


@pytest.fixture
def cluster(profile):
    return lockstep.connect(profile)


def test_frames_are_staged_and_come_back_as_they_would_here(cluster, payments, leftovers):
    edges = pl.from_pandas(payments).cast({"payer": pl.Int16, "payee": pl.Int16})
    options = {"vertices": pl.DataFrame({"id": [1, 77], "branch": ["x", "y"]}).cast({"id": pl.Int16}), "tasks": 2}
    here, there = (make(edges, "payer", "payee", **options) for make in (lockstep.Graph, cluster.graph))
    before = leftovers()
    assert there.where("amount > 20").bfs([1, 77]).equals(here.where("amount > 20").bfs([1, 77]))
    assert there.last_job.status["user"] != here.last_job.status["user"]
    assert "Job report" in there.last_job.report()
    assert there.size() == (7, 5)
    assert leftovers() == before


def test_another_process_waits_for_a_job(profile, tmp_path, monkeypatch):
    (tmp_path / "edges.txt").write_text("1 2\n3 4\n")
    graph = lockstep.connect(profile.parent).graph(tmp_path / "edges.txt")
    kept, written = graph.submit("wcc").id, graph.submit("wcc", output=tmp_path / "out.csv", priority="high").id
    monkeypatch.setenv("BSP_CLUSTER", str(profile))
    cluster = lockstep.connect()
    assert list(cluster.job(kept).result().component) == [1, 1, 3, 3]
    assert cluster.job(written).wait().status["priority"] == "high"
    assert list(pd.read_csv(tmp_path / "out.csv").component) == [1, 1, 3, 3]
    with pytest.raises(lockstep.Error, match=r"its output is .*out\.csv"):
        cluster.job(written).result()
    assert [job.id for job in cluster.jobs(2)] == [written, kept]
    assert graph.save(tmp_path / "saved").size() == (4, 2)
    local = lockstep.Graph(tmp_path / "edges.txt").submit("wcc")
    assert local.id not in [job.id for job in cluster.jobs()]


def test_a_job_outlasts_a_timeout_but_not_a_kill(cluster, payments):
    job = cluster.graph(payments, "payer", "payee").submit("pagerank", **ENDLESS)
    with pytest.raises(TimeoutError):
        job.wait(0.2)
    assert job.refresh().state in ("waiting", "running")
    assert cluster.job(job.id).kill().state == "killed"
    with pytest.raises(lockstep.JobError, match="pagerank was killed"):
        job.result()


def test_an_interrupted_question_is_killed(cluster, payments, monkeypatch):
    class Screen:
        """Interrupts as soon as it is shown some progress."""

        def write(self, text):
            if "pagerank" in text:
                os.kill(os.getpid(), signal.SIGINT)

        def flush(self):
            pass

    graph = cluster.graph(payments, "payer", "payee", progress=True)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("sys.stdout", Screen())
        graph.pagerank(**ENDLESS)
    assert cluster.job(graph.last_job.id).state == "killed"


def test_failures(cluster, tmp_path):
    with pytest.raises(lockstep.JobError, match="the frame of edges: row 2: "):
        cluster.graph(pl.DataFrame({"source": [1, 2], "target": [2, None]})).wcc()
    with pytest.raises(lockstep.Error, match='there is no queue "none"'):
        cluster.graph(tmp_path, queue="none").wcc()
    with pytest.raises(lockstep.Error, match="job-none"):
        cluster.job("job-none")
    with pytest.raises(lockstep.Error, match=r"none\.toml"):
        lockstep.connect(tmp_path / "none.toml")


def test_a_suspended_job_can_be_resumed(cluster, payments):
    job = cluster.graph(payments, "payer", "payee").submit("pagerank", **ENDLESS)
    try:
        assert job.suspend().state == "suspended"
        assert job.resume().state in ("waiting", "running")
    finally:
        job.kill()


def test_the_lines_of_the_manual(profile, payments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "team.toml").write_text(profile.read_text())
    (tmp_path / "admin.pem").symlink_to(profile.parent / "admin.pem")
    payments.to_csv("edges.csv", index=False)
    frame, url, folder = payments, f"file://{tmp_path}/edges.csv", "groups"

    g = lockstep.Graph(frame, source="payer", target="payee", weight="amount")
    ranks = g.pagerank()  # a frame of id and rank
    groups = g.where("amount >= 100").run("wcc", "louvain")  # one table
    inner = g.step("kcore").keep("core >= 3").pagerank()
    components = lockstep.connect("team.toml").graph(url).wcc()  # such as s3://data/edges

    assert [len(table) for table in (ranks, groups, inner, components)] == [6, 4, 0, 6]

    cluster = lockstep.connect("team.toml")
    job_id = cluster.graph(url).submit("wcc", output=folder, priority="high").id
    # Later, in any process. It raises JobError unless the job succeeded.
    cluster.job(job_id).wait()

    assert (tmp_path / "groups" / "_SUCCESS").exists()
