"""`lindley fit`: from logs and tables to a table of estimates."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lindley.cli.options import ModelSource, Seed
from lindley.cli.sources import find_model
from lindley.errors import DataError, SettingError
from lindley.estimate import decimals
from lindley.live import atomic
from lindley.live.table import save_csv
from lindley.recorded.recording import ESTIMATES

if TYPE_CHECKING:
    import pandas as pd


def fit(
    model: ModelSource,
    files: Annotated[list[str], Argument(help="Session logs, or CSV or TSV with a row a trial.")],
    column: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=COLUMN",
            help="The column for a design field, outcome, participant or condition. Repeatable.",
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="Tells fits apart. Repeatable. By default file, participant and condition.",
        ),
    ] = None,
    out: Annotated[Path | None, Option(help="Write the table to this CSV file.")] = None,
    pool: Annotated[bool, Option("--pool", help="Let several participants share a fit.")] = False,
    skip_missing: Annotated[
        bool, Option("--skip-missing", help="Leave out rows with no outcome.")
    ] = False,
    decimal: Annotated[
        str | None, Option(metavar="MARK", help="'.' or ',', if the numbers do not show which.")
    ] = None,
    level: Annotated[float, Option(help="The posterior's share between low and high.")] = 0.9,
    draws: Annotated[int, Option(help="The size of each posterior sample.")] = 8192,
    seed: Seed = 0,
) -> None:
    """Estimate each participant's parameters from recorded trials."""
    columns = _mapping(column or [])
    if out is not None:
        _require_replaceable(out)
    found = find_model(model)
    from lindley.compute.fit import fit as fit_files

    table = fit_files(
        found,
        files,
        columns=columns,
        by=by or None,
        pool=pool,
        decimal=decimal,
        skip_missing=skip_missing,
        level=level,
        draws=draws,
        seed=seed,
    )
    if out is None:
        print(_shown(table))
    else:
        save_csv({name: table[name].tolist() for name in table.columns}, out)
        print(f"Saved {out}")


def _mapping(pairs: list[str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for pair in pairs:
        name, _, title = (part.strip() for part in pair.partition("="))
        if not (name and title):
            raise SettingError(f"--column takes NAME=COLUMN, as in outcome=response, not {pair!r}.")
        if columns.setdefault(name, title) != title:
            raise SettingError(f"--column gives {name!r} twice: {columns[name]!r} and {title!r}.")
    return columns


def _require_replaceable(out: Path) -> None:
    """Only earlier estimates are replaced, so that no slip, such as `--out *.csv`, costs data."""
    if out.suffix.lower() not in (".csv", ".txt", ""):
        raise DataError(f"The estimates are written as CSV, so name the file {out.stem}.csv.")
    atomic.require_writable(out)
    if out.exists():
        with out.open("rb") as file:
            header = file.readline(2**16)
        if header and not header.rstrip().endswith(",".join(ESTIMATES).encode()):
            raise DataError(f"{out} exists and holds no earlier estimates. Choose another --out.")


def _shown(table: "pd.DataFrame") -> str:
    """Each row's figures, to the second digit of its sd."""
    shown = table.copy()
    digits = list(map(decimals, table["sd"]))
    for name in ("mean", "sd", "low", "high"):
        shown[name] = [f"{x:.{n}f}" for x, n in zip(table[name], digits, strict=True)]
    shown["log_evidence"] = table["log_evidence"].map("{:.1f}".format)
    return shown.to_string(index=False)
