"""`lindley fit`, run as a user would."""

import csv
import sys
from pathlib import Path

import pytest
from helpers import linear

import lindley

TABLE = "id,x[0],x[1],y\n007,1,0,0.5\n=A1,1,1,-2\n007,0,1,1.5\n"
LINE = "fit model.py data.csv --column participant=id --column outcome=y"


@pytest.fixture(autouse=True)
def files(command):
    Path("model.py").write_text("from helpers import linear\nmodel = linear(2, 0.1)", "utf-8")
    Path("data.csv").write_text(TABLE, "utf-8")


def test_each_participant_gets_their_own_posterior(command):
    for _ in range(2):  # earlier estimates are replaced
        assert command(f"{LINE} --level 0.5 --seed 3 --out fits.csv") == "Saved fits.csv\n"
    rows = list(csv.DictReader(Path("fits.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["participant"], row["trials"], row["parameter"]) for row in rows] == [
        ("007", "2", "first"),
        ("007", "2", "rest[0]"),
        ("'=A1", "1", "first"),
        ("'=A1", "1", "rest[0]"),
    ]
    fit = lindley.posterior(linear(2, 0.1), [{"x": [1, 0]}, {"x": [0, 1]}], [0.5, 1.5], seed=3)
    figures = [float(rows[0][name]) for name in ("mean", "sd", "low", "high", "log_evidence")]
    ends = fit.interval(0.5)["first"]
    assert figures == [fit.mean["first"], fit.sd["first"], *ends, fit.log_evidence]
    printed = command(LINE).splitlines()[2].split()
    assert printed[:3] == ["007", "2", "rest[0]"]
    assert float(printed[3]) == pytest.approx(1.5 / 1.01, abs=0.015)


def test_a_name_that_the_terminal_cannot_show_is_printed_escaped(command):
    Path("data.csv").write_text(TABLE.replace("007", "Zoë"), "utf-8")
    sys.stdout.reconfigure(encoding="ascii")
    assert "Zo\\xeb" in command(LINE)


def test_slips_are_refused_and_cost_no_data(command):
    assert "Choose another --out" in command(f"{LINE} --out data.csv")
    assert "model.csv" in command(f"{LINE} --out model.py")
    assert "Cannot write" in command(f"{LINE} --out missing/fits.csv")
    assert Path("data.csv").read_text("utf-8") == TABLE
    assert "NAME=COLUMN" in command(f"{LINE} --column y")
    assert "between 0 and 1" in command(f"{LINE} --level 90")
    with pytest.raises(lindley.DataError, match="A path or a data frame is needed"):
        lindley.fit(linear(2, 0.1), {"x": [[1, 0]], "outcome": [0.5]})
    assert "of their own" in command(f"{LINE} --by mean")
    Path("data.csv").write_text(TABLE + "007,0,0,9999\n", "utf-8")
    assert "data.csv, row 5: the model rules out" in command(LINE)
