"""Questions, and what they leave behind."""

import inspect
import json
import os
import pickle
import runpy
import select
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lockstep
import numpy as np
import pandas as pd
import pytest
from lockstep import _bspctl
from lockstep.graphs import programs

TABLE = json.loads(subprocess.check_output([_bspctl.path(), "programs", "--json"]))
ENDLESS = {"iterations": 10**9}


def ring(n):
    return pd.DataFrame({"source": np.arange(n), "target": np.roll(np.arange(n), 1)})


def test_the_methods_follow_the_table_of_programs():
    generate = runpy.run_path(str(Path(__file__).parents[1] / "generate.py"))
    assert inspect.getsource(programs) == generate["generate"](TABLE), generate["__doc__"]


@pytest.mark.parametrize(
    ("program", "switch"),
    [
        (program["name"], switch["name"].replace("-", "_"))
        for program in TABLE
        for switch in [{"name": ""}, *(o for o in program["options"] if "columns" in o or "rows" in o)]
        if program["name"] != "save"
    ],
)
def test_exactly_the_columns_of_ids_get_the_type_of_the_ids(program, switch):
    """The engine writes ids, and nothing else, as text when they are text. These ids reach it as text."""
    ids = np.array([0.5, 1.5, 2.5], "float32")
    graph = lockstep.Graph(
        pd.DataFrame({"source": ids, "target": np.roll(ids, 1), "w": 1.0}), weight="w", undirected=True
    )
    options = {switch: True} if switch else {}
    options.update(dict.fromkeys(programs.ID_OPTIONS.get(program, [])[:1], 0.5))
    result = getattr(graph, program)(**options)
    assert not any(isinstance(cell, str) for cell in result.iloc[0])
    assert result.select_dtypes("float32").isin(ids).all(axis=None)


def test_conditions_and_steps(graph):
    ranks = graph.pagerank()
    assert list(ranks.columns) == ["id", "rank"]
    assert ranks["rank"].sum() == pytest.approx(1)
    table = graph.where("amount >= 100").run("wcc", "louvain")
    assert (list(table.columns), list(table.id)) == (["id", "component", "community"], [1, 2, 3, 4])
    core = graph.step("kcore").keep("core >= 2")
    assert core.pagerank().round(3).values.tolist() == [[1, 2, 0.333], [2, 2, 0.333], [3, 2, 0.333]]
    assert core.edges().values.tolist() == [[1, 2, 50], [2, 3, 100], [3, 1, 200]]
    assert (graph.size(), core.size()) == ((6, 5), (3, 3))
    assert list(graph.step("wcc").keep_largest("component").degree(top=1).id) == [4]


def test_options_reach_the_engine(graph):
    assert list(graph.degree(weighted=False).out) == [1, 1, 2, 0, 1, 0]
    assert list(graph.degree().out) == [50, 100, 500, 0, 10, 0]
    assert len(graph.embed(dimensions=np.int64(8), hop_weights=np.array([1, 0.5])).embedding[0]) == 8
    assert list(graph.run("wcc", sizes=np.True_, tasks=2).component_size) == [4, 4, 4, 4, 2, 2]
    assert len(graph.last_job.status["tasks"]) == 2


def test_renamed_and_clashing_columns_of_ids_keep_their_type(payments, tmp_path):
    graph = lockstep.Graph(payments.astype({"payer": "int8", "payee": "int8"}), "payer", "payee")
    steps = graph.step("wcc", "scc").step("bfs", source=1, parents=True, as_=["source", "before"])
    assert steps.run().dtypes.astype(str).to_dict() == {
        **dict.fromkeys(["id", "wcc_component", "scc_component"], "int8"),
        **{"source": "float64", "before": "Int8"},
    }
    saved = graph.step("wcc").save(tmp_path / "saved.graph")
    assert saved.wcc().dtypes.astype(str).to_dict() == dict.fromkeys(["id", "component", "wcc_component"], "int8")
    assert list(lockstep.Graph(tmp_path / "saved.graph").keep("component == 8").degree().id) == [8, 9]


def test_ids_as_arguments(graph):
    for ids in ([1, 8], (1, 8), {1, 8}, np.array([1, 8]), pd.Series([1.0, 8.0]), iter([1, 8])):
        assert list(graph.bfs(ids).depth) == [0, 1, 2, 3, 0, 1]
    assert list(graph.sssp(np.int32(1), target=4).distance) == [0, 50, 150, 450]
    assert list(graph.pagerank(personalize={4: 3, 9: 1})["rank"].round(6)) == [0, 0, 0, 0.75, 0, 0.25]
    assert lockstep.Graph(ring(30_000)).bfs(range(30_000)).depth.max() == 0
    for absent in (5, 1.5, "1", None, 2**70):
        with pytest.raises(lockstep.Error, match=rf"the graph has no vertex .?{absent}"):
            graph.bfs([1, absent])
    with pytest.raises(lockstep.Error, match="empty"):
        graph.pagerank(personalize=[])
    with pytest.raises(TypeError, match="ids or weights"):
        graph.pagerank(personalize=pd.Series({1: 2.0}))


def test_an_id_is_never_taken_for_a_list_a_header_or_a_file():
    graph = lockstep.Graph(pd.DataFrame({"source": ["a", "id", "x\n#b"], "target": ["b", "a", "#b"]}))
    assert graph.bfs(["id", "x\n#b"]).depth.max() == 2
    for absent in ("a,b", " a", "@plan.toml"):
        with pytest.raises(lockstep.Error, match=f'no vertex "{absent}"$'):
            graph.bfs(absent)


def test_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path('o"dd\\.csv').write_text("user,film,stars\n1,1,5\n2,1,3\n")
    graph = lockstep.Graph('o"dd\\.csv', "user", "film", "stars", kinds=("user", "film"))
    monkeypatch.chdir("/")
    assert graph.sssp(("user", 2)).values.tolist() == [["film", 1, 3], ["user", 1, np.inf], ["user", 2, 0]]
    assert graph.where("stars > 4").size() == (2, 1)
    graph.submit("wcc", output=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().startswith("id,component\nfilm:1,film:1\n")


def test_errors_have_the_engines_message(graph):
    for ask, message in [
        (lambda: graph.bfs(5), "^bfs failed: --source: the graph has no vertex"),
        (lambda: graph.pagerank(damping=2), "damping.*from 0 to 1$"),
        (lambda: graph.run("pagerenk"), 'there is no built-in program "pagerenk"'),
        (lambda: graph.run("wcc", damping=1), 'wcc has no setting "damping"'),
        (lambda: graph.where("amont > 1").wcc(), '"amont"'),
        (lambda: graph.keep("core > 1").wcc(), 'there is no column "core"'),
        (lambda: graph.step("wcc").where("amount > 1"), "must come before"),
        (lambda: lockstep.Graph("/no/such/file").wcc(), "/no/such/file: no such file"),
    ]:
        with pytest.raises(lockstep.Error, match=message) as caught:
            ask()
        assert "lockstep-python" not in str(caught.value)
        assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert caught.value.job.state == "failed"


def test_the_summary_and_the_report_are_at_hand(graph):
    graph.where("amount > 20").run("wcc", name="<b>")
    job = graph.last_job
    assert (job.state, job.summary["components"], job.numbers["vertices"]) == ("succeeded", "1", 4)
    assert "Job report" in job.report()
    assert "&lt;b&gt;" in job._repr_html_()
    with pytest.warns(RuntimeWarning, match="by the cap of 1 iterations") as warned:
        graph.hits(iterations=1)
    assert warned[0].filename == __file__


def test_a_graph_is_saved_once_and_its_files_go_with_it(leftovers):
    graph = lockstep.Graph(ring(100_000))
    with ThreadPoolExecutor() as pool:
        list(pool.map(graph.run, ["wcc", "degree"]))
    kept = graph.keep("id < 5")
    del graph
    assert len(kept.wcc()) == 5
    assert kept.last_job.summary["saved graph"] == "mapped"
    assert leftovers().count("part-00000.lockstep") == 1
    del kept
    assert leftovers() == []


def test_a_saved_copy_answers_as_its_tables_do():
    for rows in (10, 100_000):
        frame = ring(rows).assign(km=2.5)
        graph = lockstep.Graph(frame)
        assert len(graph.wcc()) == rows
        assert list(graph.sssp(1, target=0).distance) == [0, 2.5]
        assert graph.degree(weighted=True).out[0] == 2.5
        with pytest.raises(lockstep.JobError, match='the frame of edges: row 1: the weight "-1" is negative'):
            lockstep.Graph(frame.assign(weight=-1)).msf()


def test_a_question_that_fails_on_the_saved_copy_is_not_asked_again():
    with pytest.raises(lockstep.JobError, match="too large") as raised:
        lockstep.Graph(ring(100_000), tasks=3).katz(alpha=2)
    assert raised.value.job.summary["error code"] == "alpha-too-large"
    assert "saved graph" in raised.value.job.summary


def test_the_memory_of_a_first_question_binds_its_load():
    with pytest.raises(lockstep.JobError, match=r"^load failed: .*memory"):
        lockstep.Graph(ring(1_000_000)).run("wcc", memory="1MiB")


@pytest.mark.parametrize("pattern", ["[in]", "*]/day/*.csv"])
def test_files_that_have_changed_are_read_again(tmp_path, leftovers, pattern):
    (folder := tmp_path / "[in]" / "day").mkdir(parents=True)
    (folder / "a.csv").write_text("from,to\n1,2\n")
    (more := tmp_path / "more.txt").write_text("1\n")
    graph = lockstep.Graph(tmp_path / pattern, vertices=more)
    assert graph.size() == (2, 1)
    first = list(tmp_path.rglob("*.lockstep"))
    assert list(graph.wcc().id) == [1, 2]
    assert list(tmp_path.rglob("*.lockstep")) == first
    (folder / "a.csv").write_text("from,to\n1,3\n")
    assert list(graph.wcc().id) == [1, 3]
    (folder / "b.csv").write_text("from,to\n1,4\n")
    assert graph.size() == (3, 2)
    more.write_text("9\n")
    assert list(graph.wcc().id) == [1, 3, 4, 9]
    assert leftovers().count("part-00000.lockstep") == 1


def test_many_graphs_hold_few_descriptors():
    before = len(os.listdir("/dev/fd"))
    graphs = [lockstep.Graph(ring(3)) for _ in range(50)]
    assert len(os.listdir("/dev/fd")) <= before + 1
    assert graphs[0].size() == (3, 3)


def test_errors_leave_no_files(leftovers, payments):
    graph = lockstep.Graph(payments, "payer", "payee")
    before, kept = leftovers(), []
    for ask in (lambda: graph.bfs(5), lambda: graph.run("none"), lambda: lockstep.Graph("/no/such/file").wcc()):
        with pytest.raises(lockstep.Error) as caught:
            ask()
        kept.append(caught)  # as a notebook does
    assert leftovers() == before


def start_endless_job():
    """Returns a process whose job has shown its progress."""
    script = f"""if True:
        import lockstep, pyarrow
        graph = lockstep.Graph(pyarrow.table({{"source": [1], "target": [2]}}), progress=True)
        try:
            graph.pagerank(**{ENDLESS})
        except KeyboardInterrupt:
            print("then", graph.wcc().num_rows)
    """
    child = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, start_new_session=True)
    shown = b""
    while b"pagerank: superstep" not in shown:
        shown += (piece := child.stdout.read1())
        assert piece
    return child


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_an_interrupt_stops_the_job(leftovers, send):
    with start_endless_job() as child:
        send(child.pid, signal.SIGINT)
        assert child.stdout.read().endswith(b"\rthen 2\n")
    with pytest.raises(ProcessLookupError):
        os.killpg(child.pid, 0)
    assert leftovers() == []


def test_a_job_ends_with_the_process_that_asked(leftovers, monkeypatch, tmp_path):
    """This bspctl holds a pipe open for as long as it lives."""
    os.mkfifo(alive := tmp_path / "alive")
    (wrapper := tmp_path / "bspctl").write_text(f'#!/bin/bash\nexec "{_bspctl.path()}" "$@" 99>"{alive}"\n')
    wrapper.chmod(0o700)
    monkeypatch.setenv("BSPCTL", str(wrapper))
    with open(os.open(alive, os.O_RDONLY | os.O_NONBLOCK)) as pipe, start_endless_job() as child:
        child.kill()
        if not select.select([pipe], [], [], 60)[0]:
            os.killpg(child.pid, signal.SIGKILL)
            pytest.fail("the job runs on")


def test_the_files_of_a_killed_process_go_with_the_next_graph(leftovers, payments):
    with start_endless_job() as child:
        os.killpg(child.pid, signal.SIGKILL)
    assert "0.parquet" in leftovers()
    lockstep.Graph(payments, "payer", "payee").wcc()
    assert [name for name in leftovers() if "python" in name] == []


def test_the_package_imports_with_nothing_installed():
    script = "import sys; sys.path.insert(0, sys.argv[1]); from lockstep import *; import lockstep.testing"
    subprocess.run([sys.executable, "-IS", "-c", script, Path(lockstep.__file__).parents[1]], check=True)


def test_the_version_is_the_binarys():
    build = json.loads(subprocess.check_output([_bspctl.path(), "version", "--json"]))
    assert build["version"] in (lockstep.__version__, "v" + lockstep.__version__)
