"""The posterior of one participant's parameters, from any history.

Independent runs take the trials in two different ways, and are pooled by their evidence. Until they
agree more are added, or if they are far apart, they are done again with more moves.
"""

import math
import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from lindley import limits
from lindley.compute.devices import in_parallel
from lindley.compute.history import History, history_of, require_defined, require_possible
from lindley.compute.model import Model, require_model
from lindley.compute.runs import PARTICLES, Run, prior_draws, run
from lindley.errors import DataError
from lindley.estimate import Estimate

DRAWS = 8192

_LEAST_RUNS = 4  # in a round
_MOST_CARE, _MOST_WORK = 16, 64  # one round's moves and all rounds' moves, over the first round's
_SETTLED, _DOUBTFUL = 0.05, 0.15  # errors, in posterior sds; the log evidence may have twice that
_MISSED = 0.2  # nats of evidence by which a way of running falls short when it misses a mode


class Posterior(Estimate):
    """A sample from the posterior.

    Attributes:
        draws: For each parameter an array (draws, *shape), equally weighted and in random order.
        log_evidence: The log probability of the outcomes under the model, given the designs.
        error: The largest Monte Carlo standard error of a mean, in posterior sds.
    """

    def __init__(self, draws: dict[str, np.ndarray], log_evidence: float, error: float) -> None:
        self.draws, self.log_evidence, self.error = draws, log_evidence, error
        self.mean, self.sd = self._each(np.mean), self._each(np.std)

    @property
    def chains(self) -> dict[str, np.ndarray]:
        """The draws as one chain, (1, draws, *shape), which is the form that ArviZ reads."""
        return {name: draws[None] for name, draws in self.draws.items()}

    def _quantile(self, share: float) -> dict[str, Any]:
        return self._each(partial(np.quantile, q=share, method="inverted_cdf"))

    def _each(self, summary: Any) -> dict[str, Any]:
        values = {name: summary(draws, axis=0) for name, draws in self.draws.items()}
        return {name: value if value.ndim else float(value) for name, value in values.items()}


def posterior(
    model: Model,
    designs: Sequence[Mapping[str, Any]],
    outcomes: Sequence[Any],
    *,
    draws: int = DRAWS,
    seed: int = 0,
) -> Posterior:
    """What a history says of one participant's parameters.

    Args:
        designs: A dict for each trial, of what was shown. It need not be on the model's grid.
        outcomes: Each trial's outcome.
        draws: The size of the sample. Four times as many halve the Monte Carlo error.
        seed: The same seed gives the same result.
    """
    return sample(model, history_of(require_model(model), designs, outcomes), draws, seed)


def sample(model: Model, history: History, draws: int, seed: int) -> Posterior:
    draws = limits.whole("draws", draws, limits.PARTICLES, least=PARTICLES)
    generator = np.random.default_rng(limits.whole("seed", seed, limits.SEED, least=0))
    with model.precision():
        if not len(history.designs):
            thetas = _thetas(model, prior_draws(model, generator, draws))
            return Posterior(_named(model, thetas), 0.0, draws**-0.5)
        require_defined(model, history, _thetas(model, prior_draws(model, generator, PARTICLES)))
        pool = _settle(model, history, draws, generator)
    if pool.doubt > _DOUBTFUL:
        warnings.warn(
            f"{history.place(0)} and on: independent runs disagree, so the means may be "
            f"{pool.error:.2g} sds off and the log evidence {pool.evidence_error:.2g} nats. "
            "Ask for more draws, or check that the model suits these trials.",
            stacklevel=3,
        )
    return Posterior(_named(model, pool.thetas), pool.log_evidence, pool.error)


class _Pool(NamedTuple):
    thetas: np.ndarray
    log_evidence: float
    error: float
    evidence_error: float

    @property
    def doubt(self) -> float:
        return max(self.error, self.evidence_error / 2)


def _settle(model: Model, history: History, draws: int, generator: np.random.Generator) -> _Pool:
    """Do rounds of runs until they agree, or the work allowed is spent."""
    count = max(_LEAST_RUNS, -(-draws // PARTICLES))
    runs: list[Run] = []
    pool, care, work = None, 1, 0
    while work < _MOST_WORK:
        moves, work = care * (4 + model.latent.size), work + care
        own = partial(run, model, history.designs, history.outcomes, moves)
        runs += in_parallel(own, generator.spawn(count), np.arange(count) % 2 == 0)
        if len(trusted := _trusted(runs)) > 1:
            pool = _pool(model, trusted, draws, generator)
            require_defined(model, history, pool.thetas)
            require_possible(model, history, pool.thetas)
            if pool.doubt < _SETTLED and len(trusted) >= _LEAST_RUNS:
                break
        else:
            require_possible(model, history, _thetas(model, runs[-1].latents))
        is_near = pool is not None and pool.doubt < 2 * _SETTLED and len(runs) < 4 * count
        if not is_near and care < _MOST_CARE:
            runs, care = [], 4 * care
    if pool is None:
        raise DataError(
            f"{history.place(0)} and on: the trials lie too far from the prior, or from each "
            "other, for the posterior to be found. Check their units, or widen the prior."
        )
    return pool


def _trusted(runs: list[Run]) -> list[Run]:
    """Missing a mode loses evidence, so drop a way whose best run is below the other's mean."""
    runs = [r for r in runs if math.isfinite(r.log_evidence)]
    ways = [[r for r in runs if r.stepwise == stepwise] for stepwise in (True, False)]
    if not all(ways):
        return runs
    worse, better = sorted(ways, key=_log_evidence)
    missed = max(r.log_evidence for r in worse) < _log_evidence(better) - _MISSED
    return better if missed else runs


def _log_evidence(runs: list[Run]) -> float:
    return float(logsumexp([r.log_evidence for r in runs]) - math.log(len(runs)))


def _pool(model: Model, runs: list[Run], draws: int, generator: np.random.Generator) -> _Pool:
    """Draw from each run in proportion to its evidence, and find the errors from their scatter."""
    count, log_evidence = len(runs), _log_evidence(runs)
    weights = np.exp([r.log_evidence - log_evidence for r in runs])
    weights /= weights.sum()
    shares = np.diff(np.round(draws * np.cumsum(weights)), prepend=0).astype(int)
    picks = [
        r.latents[:, np.resize(generator.permutation(PARTICLES), share)]
        for r, share in zip(runs, shares, strict=True)
    ]
    latents = generator.permutation(np.concatenate(picks, 1), axis=1)
    means = np.array([r.latents.mean(1, dtype=float) for r in runs])
    gaps = (means - weights @ means) / (latents.std(1, dtype=float) + 1e-30)
    variance = (weights**2 @ gaps**2).max() / max(1 - weights @ weights, 1e-12)
    error, evidence_error = max(variance, 1 / draws) ** 0.5, count**0.5 * weights.std(ddof=1)
    return _Pool(_thetas(model, latents), log_evidence, float(error), float(evidence_error))


def _thetas(model: Model, latents: np.ndarray) -> np.ndarray:
    """Shape (width, count), in blocks of one size, so that the count costs no compilation."""
    count = latents.shape[1]
    padded = np.pad(latents, ((0, 0), (0, -count % PARTICLES)))
    blocks = np.split(padded, padded.shape[1] // PARTICLES, 1)
    return np.concatenate(list(map(model.latent.compiled_thetas, blocks)), 1)[:, :count]


def _named(model: Model, thetas: np.ndarray) -> dict[str, np.ndarray]:
    """Each parameter's draws, in its own shape and type."""
    places = model.latent.to_model(np.arange(len(thetas)))
    return {
        name: thetas.T[:, np.asarray(place, int)].astype(place.dtype)
        for name, place in places.items()
    }
