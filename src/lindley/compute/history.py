"""Recorded trials as arrays, and the checks that the model can account for them."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from lindley import limits
from lindley.compute.distributions import RULED_OUT
from lindley.compute.model import Model
from lindley.errors import DataError, SessionError
from lindley.live.fields import plain

_PROBES, _BLOCK = 512, 64  # the draws and trials in one check
_FLOOR = -50.0  # a probability of zero gets a finite log, which is below this


class History(NamedTuple):
    designs: np.ndarray  # (trials, size)
    outcomes: np.ndarray  # (trials, size)
    shown: list[Any]  # the designs as they were given
    place: Callable[[int], str]
    """Names a trial, given its index, at the start of a message."""


def history_of(
    model: Model,
    designs: Any,
    outcomes: Any,
    place: Callable[[int], str] = lambda trial: f"Trial {trial + 1}",
) -> History:
    """Check and convert the lists that a session gives."""
    space, outcome_space = model.space, model.traits.outcome_space
    if hasattr(designs, "columns"):
        designs = designs.to_dict("records")
    for name, values in (("designs", designs), ("outcomes", outcomes)):
        is_list = hasattr(values, "__len__") and getattr(values, "shape", None) != ()
        if not is_list or isinstance(values, Mapping | str | set):
            raise DataError(f"{name} must be a list, with one entry a trial, not {values!r:.80}.")
    if len(designs) != len(outcomes):
        raise DataError(
            f"There are {len(designs):,} designs but {len(outcomes):,} outcomes. "
            "Each trial needs one of each."
        )
    if len(designs) > limits.RECORDED_TRIALS:
        most = limits.RECORDED_TRIALS
        raise DataError(f"{place(most)} is past the limit of {most:,} trials in one fit.")
    design_rows, outcome_rows = (np.empty((len(designs), s.size)) for s in (space, outcome_space))
    for trial, (design, outcome) in enumerate(zip(designs, plain(outcomes), strict=True)):
        if not isinstance(design, Mapping):
            raise DataError(
                f"{place(trial)}: a design is a dict with the fields {list(space.fields)}, "
                f"not {design!r:.80}."
            )
        try:
            design_rows[trial] = space.from_python(design)
        except SessionError as error:
            raise DataError(f"{place(trial)}: {error}") from None
        try:
            outcome_rows[trial] = outcome_space.from_python(outcome)
        except SessionError:
            raise DataError(
                f"{place(trial)}: the outcome must be {outcome_space}, not {outcome!r:.80}. "
                "Leave out a trial that gave no response."
            ) from None
    return History(design_rows, outcome_rows, list(designs), place)


def require_defined(model: Model, history: History, thetas: np.ndarray) -> None:
    """Raise if a trial has no likelihood under one of these thetas (width, count)."""
    most = 1e-2 if model.traits.outcome_space.discrete else np.finfo(np.float32).max
    for first, terms in _terms(model, history, thetas):
        for trial, probe in np.argwhere(~(terms <= most))[:1].tolist():
            fault = "NaN" if np.isnan(terms[trial, probe]) else "too large to be a probability"
            theta = model.latent.to_model(_probes(thetas)[:, probe].astype(float).round(4))
            raise DataError(
                f"{history.place(first + trial)}: the likelihood is {fault} at theta "
                f"{plain(theta)} and design {plain(history.shown[first + trial])}. "
                "Check that design and its units, or mend outcome()."
            )


def require_possible(model: Model, history: History, posterior: np.ndarray) -> None:
    """Raise if the model rules out some trial under most of the posterior's thetas."""
    space = model.traits.outcome_space
    blame, stuck = [], np.zeros(_PROBES, bool)
    for _, terms in _terms(model, history, posterior):
        ruled_out = ~(terms > 0.9 * RULED_OUT)
        if space.discrete:  # zero shows as one very low value, which many thetas share
            floored = (terms < _FLOOR) & (terms == terms.min(1, keepdims=True))
            ruled_out |= floored & (floored.mean(1, keepdims=True) > 0.05)
        blame.append(np.where(ruled_out, np.nan_to_num(terms), 0).sum(1, dtype=float))
        stuck |= ruled_out.any(0)
    if stuck.mean() > 0.5:
        trial = int(np.concatenate(blame).argmin())
        raise DataError(
            f"{history.place(trial)}: the model rules out the outcome "
            f"{space.to_python(history.outcomes[trial])} of the design "
            f"{plain(history.shown[trial])}, given the prior and any other trials. "
            "Check that trial and its units, or let the model allow for lapses."
        )


def _probes(thetas: np.ndarray) -> np.ndarray:
    return thetas[:, np.arange(_PROBES) % thetas.shape[1]]


def _terms(model: Model, history: History, thetas: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """For each block of trials, its first index and its log likelihoods (trials, probes)."""
    probes = _probes(thetas)
    for first in range(0, len(history.designs), _BLOCK):
        trials = [x[first : first + _BLOCK] for x in (history.designs, history.outcomes)]
        padded = [np.resize(x, (_BLOCK, x.shape[1])).T for x in trials]
        yield first, np.asarray(_log_likelihoods(model, probes, *padded))[: len(trials[0])]


@partial(jax.jit, static_argnums=0)
def _log_likelihoods(model: Model, thetas: Array, designs: Array, outcomes: Array) -> Array:
    return model.likelihood(thetas[:, None], designs[..., None], outcomes[..., None])
