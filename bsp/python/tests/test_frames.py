"""What goes in comes out with its type."""

import datetime as dt
import decimal
import uuid

import lockstep
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

DAYS = [dt.date(2024, 1, day) for day in (1, 2, 3, 4)]
TIMES = [dt.datetime(2024, 10, 27, hour, 30, 0, 1, dt.timezone.utc) for hour in range(4)]
UUIDS = [uuid.UUID(int=n << 100) for n in range(4)]
ODD = ['a\tb\n"c"', " a, b ", "@a=1", "#NULL"]


def chain(ids):
    """The edges 0 → 1 → 2 and 3 → 2, as slices of a column of four ids."""
    pick = ids.gather if isinstance(ids, pl.Series) else ids.take
    source, target = pick([0, 1, 3]), pick([1, 2, 2])
    if isinstance(ids, pd.Series):
        return pd.DataFrame({"source": source.reset_index(drop=True), "target": target.reset_index(drop=True)})
    return (pl.DataFrame if isinstance(ids, pl.Series) else pa.table)({"source": source, "target": target})


def listed(column):
    if isinstance(column, pd.Series):
        return [None if pd.isna(value) else value for value in column]
    return column.to_list() if isinstance(column, pl.Series) else column.to_pylist()


def dtype(column):
    return column.dtype if hasattr(column, "dtype") else column.type


@pytest.mark.parametrize(
    "ids",
    [
        pd.Series([-(2**63), 0, 2**53 + 1, 2**63 - 1]),
        pd.Series([1, 2, 3, 4], dtype="int32"),
        pd.Series([1, 2, 3, 255], dtype="uint8"),
        pd.Series([1, 2, 3, 4], dtype="uint64"),
        pd.Series([1, 2**63, 2**64 - 2, 2**64 - 1], dtype="uint64"),
        pd.Series([1, 2, 3, 4], dtype="Int32"),
        pd.Series([1, 2, 3, 4], dtype="int16[pyarrow]"),
        pd.Series([1.0, 2.0, 3.0, 2.0**60]),
        pd.Series([0.1, 0.1 + 2**-56, 1e300, np.inf]),
        pd.Series([0.1, 0.2, 0.3, 0.4], dtype="float32"),
        pd.Series(["007", "7", "1", "1.0"]),
        pd.Series(["1", "2", "3", "10"], dtype="string"),
        pd.Series(["NA", "NULL", "None", "nan"], dtype=object),
        pd.Series(ODD),
        pd.Series(["b", "a", "d", "c"], dtype=pd.CategoricalDtype(["unused", "d", "c", "b", "a"], ordered=True)),
        pd.Series([4, 3, 2, 1], dtype="category"),
        pd.Series(DAYS),
        pd.Series(pd.to_datetime(DAYS)),
        pd.Series(TIMES).dt.tz_convert("Europe/Paris"),
        pd.Series(pd.to_timedelta([1, 2, 3, 4], unit="s")),
        pd.Series(UUIDS),
        pd.Series([b"\x00", b"\xff", b"", b"a"]),
        pd.Series([decimal.Decimal(text) for text in ("1.50", "2.00", "3.25", "4.00")]),
        pl.Series([1, 2, 3, 4], dtype=pl.UInt32),
        pl.Series(ODD),
        pl.Series(["a", "b", "c", "d"], dtype=pl.Categorical),
        pl.Series(["a", "b", "c", "d"], dtype=pl.Enum(["d", "c", "b", "a", "unused"])),
        pl.Series(DAYS),
        pl.Series(TIMES),
        pl.Series(UUIDS, dtype=pl.Object),
        pa.array([1, 2, 3, 4], pa.int8()),
        pa.array(["1", "2", "3", "é"], pa.large_string()),
        pa.array(["a", "b", "c", "d"]).dictionary_encode(),
        pa.array([one.bytes for one in UUIDS], pa.uuid()),
        pa.array([dt.time(hour) for hour in range(4)]),
    ],
    ids=lambda ids: f"{type(ids).__module__.split('.')[0]}-{dtype(ids)}",
)
def test_ids_keep_their_values_and_their_type(ids):
    frame, (a, b, c, d) = chain(ids), listed(ids)
    result = lockstep.Graph(frame).bfs(a, parents=True)
    assert type(result) is type(frame)
    assert dtype(result["id"]) == dtype(ids)
    rows = zip(listed(result["id"]), zip(listed(result["depth"]), listed(result["parent"])))
    assert dict(rows) == {a: (0, a), b: (1, a), c: (2, b), d: (np.inf, None)}


def test_a_result_merges_back_and_can_be_written_to(payments):
    payments = payments.astype({"payer": "category", "payee": "category"})  # with different categories
    groups = lockstep.Graph(payments, "payer", "payee").wcc()
    assert groups.id.dtype == "category"
    assert list(payments.merge(groups, left_on="payee", right_on="id").component) == [1, 1, 1, 1, 8]
    ranks = lockstep.Graph(payments, "payer", "payee").pagerank()
    ranks.loc[0, "rank"] = 7
    assert ranks["rank"][0] == 7


def test_ends_of_different_types():
    wide = lockstep.Graph(pd.DataFrame({"source": np.array([1], "int32"), "target": [2**40]})).wcc()
    assert list(wide.id) == [1, 2**40]
    views = pa.table({"source": pa.array(["a"], pa.string_view()), "target": pa.array(["b"], pa.string_view())})
    assert lockstep.Graph(views).wcc()["id"].type == pa.string_view()
    with pytest.raises(lockstep.Error, match=r"'source' is int64, 'target' is \w*string; .* kinds="):
        lockstep.Graph(pd.DataFrame({"source": [1], "target": ["1"]}))
    with pytest.raises(lockstep.Error, match="'source' must have values of one plain type"):
        lockstep.Graph(pd.DataFrame({"source": [1, "a"], "target": [2, 3]}))
    with pytest.raises(lockstep.Error, match="an id cannot be a list"):
        lockstep.Graph(pd.DataFrame({"source": [(0, 0)], "target": [(0, 1)]}))
    with pytest.raises(lockstep.Error, match=r"an id cannot be a .*interval"):
        lockstep.Graph(pd.DataFrame(dict.fromkeys(["source", "target"], pd.cut([1], [0, 2]))))


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"source": [1, 3], "target": [2, np.nan]}),
        pd.DataFrame({"source": [1, 3], "target": [2, None]}, dtype="Int64"),
        pl.DataFrame({"source": [1.0, 3.0], "target": [2.0, float("nan")]}),
        pl.DataFrame({"source": ["1", "3"], "target": ["2", ""]}),
    ],
)
def test_a_null_end_stops_the_job_unless_it_is_expected(frame):
    with pytest.raises(lockstep.JobError, match=r"(?s)the frame of edges: row 2: .* null.*missing=''"):
        lockstep.Graph(frame).wcc()
    assert [int(one) for one in lockstep.Graph(frame, missing="").wcc()["component"]] == [1, 1, 3]
    assert len(lockstep.Graph(frame).where("target is not null").wcc()) == 2


@pytest.mark.parametrize("names", [(0, 1, 2), (2, 1, 3), ("a,b", ' "c" ', "id"), (("a", "x"), ("a", "y"), ("b", ""))])
def test_any_label_names_a_column(names):
    frame = pd.DataFrame([[10, 20, 2.5]], columns=pd.Index(names))
    assert list(lockstep.Graph(frame, *names).sssp(10).distance) == [0, 2.5]


def test_columns_that_are_missing_or_doubtful_are_refused(payments):
    with pytest.raises(lockstep.Error, match=r"no column 'source' for source; its columns are \['payer', "):
        lockstep.Graph(payments)
    with pytest.raises(lockstep.Error, match="several columns 'payer'"):
        lockstep.Graph(payments.set_axis(["payer", "payee", "payer", "x"], axis=1), "payer", "payee")
    with pytest.raises(lockstep.Error, match="'payer' cannot be target too"):
        lockstep.Graph(payments, "payer", "payer")
    for other in (payments.payer, [(1, 2)], None):
        with pytest.raises(TypeError, match="want a pandas, Polars or Arrow frame"):
            lockstep.Graph(other)


def test_other_columns_do_no_harm(payments):
    payments = payments.assign(
        mixed=[1, "a", None, 2.5, object()], lists=[[1]] * 5, z=1j, nothing=None, span=pd.Timedelta(1), half=np.half(1)
    )
    assert len(lockstep.Graph(payments, "payer", "payee").where("type == 'CASH' and half > 0").wcc()) == 6


def test_a_named_index_is_a_column_and_any_other_is_not(payments):
    totals = payments.groupby(["payer", "payee"])[["amount"]].sum()
    assert lockstep.Graph(totals, "payer", "payee", "amount").size() == (6, 5)
    assert lockstep.Graph(payments.iloc[[4, 0]], "payer", "payee").size() == (4, 2)


def test_a_frame_without_rows(payments):
    with pytest.raises(lockstep.JobError, match="no edge and no vertex"):
        lockstep.Graph(payments[:0], "payer", "payee").wcc()
    alone = lockstep.Graph(pd.DataFrame(columns=["source", "target"]), vertices=pd.DataFrame({"id": ["x"]})).pagerank()
    assert alone.values.tolist() == [["x", 1.0]]
    nothing = (
        lockstep.Graph(payments.astype({"payer": "int8", "payee": "int8"}), "payer", "payee").keep("id > 99").wcc()
    )
    assert (len(nothing), list(nothing.dtypes)) == (0, ["int8", "int8"])


def test_lazy_frames_and_streams(payments):
    lazy = lockstep.Graph(pl.from_pandas(payments).lazy().filter(pl.col("amount") < 60), "payer", "payee").wcc()
    assert lazy.collect()["id"].to_list() == [1, 2, 8, 9]
    stream = lockstep.Graph(pa.table(payments).to_reader(2), "payer", "payee")
    assert stream.wcc().num_rows == stream.pagerank().num_rows == 6
    assert isinstance(lockstep.Graph(payments, "payer", "payee", frames="polars").wcc(), pl.DataFrame)


def test_a_later_change_to_the_frame_does_not_show():
    array = np.array([[1, 2, 5]])
    graph = lockstep.Graph(pd.DataFrame(array, columns=["source", "target", "n"], copy=False))
    array[:] = 0
    assert list(graph.where("n == 5").wcc().id) == [1, 2]


def test_the_columns_of_vertices_come_out_as_they_went_in(graph, payments):
    accounts = pd.DataFrame(
        {
            "branch": pd.Categorical(["x", "y", "x"]),
            "opened": pd.to_datetime(DAYS[:3]),
            "age": np.array([30, 40, 50], "int16"),
            "closed": [True, False, False],
            "source": ["web", "shop", "web"],
        },
        index=pd.Index([1, 2, 77], name="account"),
    )
    graph = lockstep.Graph(payments, "payer", "payee", vertices=accounts)
    result = graph.keep("opened >= 2024-01-01").bfs(1)
    pd.testing.assert_frame_equal(result.drop(columns="depth"), accounts.rename_axis("id").reset_index())
    assert listed(graph.wcc().age) == [30, 40, None, None, None, None, 50]


def test_an_index_without_a_name_may_hold_the_ids_of_vertices(payments):
    ages = pd.DataFrame({"age": [30, 40, 50]}, index=[1, 2, 8])
    with pytest.raises(lockstep.Error, match="could be their index or their first column"):
        lockstep.Graph(payments, "payer", "payee", vertices=ages)
    for vertices, count in [
        (ages.rename_axis("id"), 6),
        (ages.reset_index(drop=True), 9),
        (ages.assign(id=[1, 2, 7]), 7),
    ]:
        assert len(lockstep.Graph(payments, "payer", "payee", vertices=vertices).wcc()) == count


def test_a_column_of_bytes_comes_out_as_text():
    vertices = pd.DataFrame({"id": [1, 2], "digest": [b"\xff", b"a"]})
    graph = lockstep.Graph(pd.DataFrame({"source": [1], "target": [2]}), vertices=vertices)
    assert list(graph.wcc().digest) == ["0xff", "a"]


def test_vertices_may_be_ids_alone(payments):
    for ids in (
        [77],
        {77: 0}.keys(),
        np.array([77]),
        pd.Index([77], name="a"),
        pd.Series({5: 77}).rename_axis("b"),
        pl.Series([77]),
    ):
        result = lockstep.Graph(payments, "payer", "payee", vertices=ids).wcc()
        assert result.values.tolist()[-2:] == [[9, 8], [77, 77]]


def test_a_list_of_names_is_one_of_vertices_and_not_of_files():
    graph = lockstep.Graph(pd.DataFrame({"source": ["a"], "target": ["b"]}), vertices=["a", "c"])
    assert list(graph.wcc().id) == ["a", "b", "c"]


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
def test_the_durations_of_edges_are_in_seconds(unit):
    trips = pd.DataFrame({"source": [1, 2], "target": [2, 3], "took": pd.to_timedelta(["1.5s", "365D"]).as_unit(unit)})
    graph = lockstep.Graph(trips, weight="took")
    assert list(graph.sssp(1).distance) == [0, 1.5, 31_536_001.5]
    assert list(graph.where("took > 60").wcc().id) == [2, 3]


def test_kinds_are_a_column_beside_the_id():
    ratings = pd.DataFrame({"user": [1, 2], "film": [1, 1]}, dtype="int32")
    with pytest.raises(lockstep.JobError, match="kinds"):
        lockstep.Graph(ratings, "user", "film").wcc()
    graph = lockstep.Graph(
        ratings, "user", "film", kinds=("user", "film"), vertices={"film": pd.DataFrame({"id": [5]})}
    )
    result = graph.bfs(("user", 2), parents=True)
    assert {name: listed(column) for name, column in result.items()} == {
        "kind": ["film", "film", "user", "user"],
        "id": [1, 5, 1, 2],
        "depth": [1, np.inf, np.inf, 0],
        "parent_kind": ["user", None, None, "user"],
        "parent": [2, None, None, 2],
    }
    assert list(graph.keep("kind == 'user'").degree().id) == [1, 2]
    with pytest.raises(lockstep.Error, match=r"2 needs one of the kinds user, film, as in \('user', id\)"):
        graph.bfs(2)


def test_kinds_of_different_types():
    orders, kinds = {"source": [1, 2], "target": ["a:b", "1"]}, ("customer", "item")
    assert list(lockstep.Graph(pd.DataFrame(orders), kinds=kinds).wcc().id) == [1, 2, "1", "a:b"]
    near = lockstep.Graph(pl.DataFrame(orders), kinds=kinds).bfs([("customer", 1), ("item", "1")], each=True)
    assert near["id"].to_list() == ["1", "a:b", "1"]
