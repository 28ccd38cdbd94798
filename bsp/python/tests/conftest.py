"""These tests need pandas, Polars and pyarrow, and the package installed or else bspctl named by BSPCTL."""

import gc
import subprocess
import tempfile

import lockstep
import pandas as pd
import pytest
from lockstep import _bspctl


@pytest.fixture
def payments():
    """A ring of three, a tail that hangs from it, and a pair apart."""
    return pd.DataFrame(
        {
            "payer": [1, 2, 3, 3, 8],
            "payee": [2, 3, 1, 4, 9],
            "amount": [50.0, 100.0, 200.0, 300.0, 10.0],
            "type": ["CASH", "TRANSFER", "TRANSFER", "CASH", "CASH"],
        }
    )


@pytest.fixture
def graph(payments):
    return lockstep.Graph(payments, source="payer", target="payee", weight="amount")


@pytest.fixture
def leftovers(tmp_path, monkeypatch):
    """Returns a function that lists the temporary files. Without the collector, a cycle would keep some."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    gc.disable()
    yield lambda: sorted(path.name for path in folder.rglob("*") if path.is_file() or path.parent == folder)
    gc.enable()


@pytest.fixture(scope="session")
def profile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster") / "demo"
    control = [_bspctl.path(), "cluster"]
    try:
        subprocess.run([*control, "up", f"--dir={folder}", "--masters=1", "--grooms=2", "--slots=2"], check=True)
        yield folder / "client.toml"
    finally:
        subprocess.run([*control, "down", f"--dir={folder}"], check=True)
