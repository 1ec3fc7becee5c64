"""From logs and tables to a table of estimates."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lindley.compute.history import History, history_of
from lindley.compute.model import Model, require_model
from lindley.compute.posterior import DRAWS, Posterior, sample
from lindley.errors import SettingError
from lindley.estimate import element_name, require_level
from lindley.progress import Report, reporting
from lindley.recorded.groups import Group, Source, read_groups
from lindley.recorded.recording import ESTIMATES, Reading


def fit(
    model: Model,
    data: Source | Iterable[Source],
    *,
    columns: Mapping[str, str] | None = None,
    by: str | Sequence[str] | None = None,
    pool: bool = False,
    decimal: str | None = None,
    skip_missing: bool = False,
    level: float = 0.9,
    draws: int = DRAWS,
    seed: int = 0,
    progress: bool | Report | None = None,
) -> pd.DataFrame:
    """Fit each participant's trials. The result has a row for each fit and parameter.

    Args:
        data: A session's log, a CSV or TSV file, or a data frame; or a list of them.
        columns: The column for a design field, "outcome", "participant" or "condition", where it
            has another name: `{"outcome": "response"}`.
        by: The columns that tell fits apart. By default "file", "participant" and "condition".
        pool: Let several participants share one fit.
        decimal: "." or ",", for a file whose numbers do not show which it uses.
        skip_missing: Leave out rows with no outcome, which are otherwise refused.
        level: The share of the posterior that lies between `low` and `high`.
        draws, seed: As for `posterior`, which gives the same numbers.
    """
    outcome_space = require_model(model).traits.outcome_space
    require_level(level)
    labels = None if by is None else (by,) if isinstance(by, str) else tuple(dict.fromkeys(by))
    for name in set(labels or ()) & set(ESTIMATES):
        raise SettingError(
            f"The estimates have a column {name!r} of their own. "
            f"Give yours another name: --by group --column group={name}"
        )
    reading = Reading(
        model.space, outcome_space, columns or {}, labels, pool, decimal, skip_missing
    )
    whole = str | os.PathLike | pd.DataFrame | Mapping
    sources: Any = [data] if isinstance(data, whole) or not isinstance(data, Iterable) else data
    groups = read_groups(list(sources), reading)
    histories = [_history(model, group) for group in groups]
    table = []
    with reporting(progress, "Fitting") as report:
        for done, (group, history) in enumerate(zip(groups, histories, strict=True), 1):
            posterior = sample(model, history, draws, seed)
            for summary in _summaries(posterior, level):
                table.append([*group.labels.values(), len(group.rows), *summary])
            report(done, len(groups), f"{done} of {len(groups)}")
    return pd.DataFrame(table, columns=[*groups[0].labels, *ESTIMATES])


def _history(model: Model, group: Group) -> History:
    _, designs, outcomes, places = zip(*group.rows, strict=True)
    return history_of(model, designs, outcomes, places.__getitem__)


def _summaries(posterior: Posterior, level: float) -> Iterator[list[Any]]:
    for name, ends in posterior.interval(level).items():
        figures = np.array([posterior.mean[name], posterior.sd[name], *ends], float)
        for place in np.ndindex(figures.shape[1:]):
            own = figures[(slice(None), *place)]
            yield [element_name(name, place), *own.tolist(), posterior.log_evidence]
