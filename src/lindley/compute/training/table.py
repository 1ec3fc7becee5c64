"""A table: the rival of a trained network, where there are few outcomes and little to learn.

A network learns smooth rules. Where the best design leaps about with the history, as under a
periodic likelihood, Bayes' rule on a few hundred hypotheses does better.
"""

import math
from dataclasses import replace
from functools import partial

import jax.numpy as jnp
import numpy as np
from jax import Array, random
from scipy.spatial.distance import cdist

from lindley.compute.devices import compiled
from lindley.compute.model import Model
from lindley.compute.panel import Panel
from lindley.compute.traits import random_designs
from lindley.live.network_policy import NetworkPolicy
from lindley.live.networks.tabled import Tabled, entropy

_HYPOTHESES, _CELL = 256, 32  # each stands for a cell of so many draws
_CANDIDATES, _USED, _LANDMARKS = 1024, 96, 192
_PILOTS = 256  # rollouts that show which candidates are worth keeping
_UNLIKE = 0.1  # the mean total variation at which one design no longer stands for another


def worth_tabling(model: Model, nats: float) -> bool:
    """Whether a table might beat a policy that gains so much. It needs hypotheses to spare."""
    return model.traits.few and not model.space.unordered and nats < math.log(_HYPOTHESES) - 1


def tabled(policy: NetworkPolicy, model: Model, key: Array) -> NetworkPolicy:
    """The policy with a table for its network."""
    prior_key, pilot_key = random.split(key)
    informative = model.survey.designs[: _CANDIDATES // 2]
    guesses = random_designs(model, _CANDIDATES - len(informative))
    designs = np.unique(np.concatenate([informative, guesses]), axis=0)
    hypotheses = _spread_out(model.latent.sample(prior_key, _HYPOTHESES * _CELL))
    chances = np.nan_to_num(np.asarray(_chances(model, hypotheses, designs), "float32"))
    points, flat = policy.scales.read(policy.space, designs), chances.reshape(len(designs), -1)
    squares = cdist(points, points, "sqeuclidean")
    variations = cdist(flat, flat, "cityblock") / (2 * _HYPOTHESES)
    reaches = np.where(variations > _UNLIKE, squares, np.inf).min(1)
    rows = points, (1 / np.maximum(reaches, 1e-12)).astype("float32"), chances
    used = _most_used(_with_rows(policy, model, *rows), model, pilot_key)
    kept = _covering(used, squares, variations)
    return _with_rows(policy, model, *(array[kept] for array in rows))


def _with_rows(
    policy: NetworkPolicy, model: Model, points: np.ndarray, fading: np.ndarray, chances: np.ndarray
) -> NetworkPolicy:
    outcomes = [policy.scales.features(policy.outcome_space, own) for own in _listed(model).T]
    weights = {
        "points": points,
        "fading": fading,
        "outcomes": np.array(outcomes),
        "chances": chances,
        "entropies": entropy(chances),
    }
    return replace(policy, network=Tabled(len(points), _HYPOTHESES, len(outcomes)), weights=weights)


def _most_used(table: NetworkPolicy, model: Model, key: Array) -> np.ndarray:
    """The numbers of the landmarks that pilot rollouts show most."""
    points = table.weights["points"]
    uses = np.zeros(len(points))
    for rollouts in Panel(model, table.trials, _PILOTS, key).play(table):
        for shown in np.asarray(rollouts.designs):
            np.add.at(uses, cdist(table.scales.read(table.space, shown.T), points).argmin(1), 1)
    return np.argsort(-uses, kind="stable")[:_USED]


def _covering(kept: np.ndarray, squares: np.ndarray, variations: np.ndarray) -> np.ndarray:
    """Add the candidates that their nearest landmarks misread most: a lab may show any design."""
    while len(kept) < _LANDMARKS:
        errors = variations[np.arange(len(squares)), kept[squares[:, kept].argmin(1)]]
        if errors.max() < _UNLIKE / 4:
            break
        kept = np.append(kept, errors.argmax())
    return kept


def _spread_out(latents: np.ndarray) -> np.ndarray:
    """Halve the draws by each element in turn, and keep one from each cell."""
    cells = latents[:, None]
    for turn in range(int(math.log2(_HYPOTHESES))):
        order = np.argsort(cells[turn % len(latents)])[None]
        cells = np.take_along_axis(cells, order, 2).reshape(len(latents), 2 << turn, -1)
    return cells[..., _CELL // 2]


def _listed(model: Model) -> np.ndarray:
    return np.asarray(model.traits.listed)


@partial(compiled, static_argnums=0)
def _chances(model: Model, latents: Array, designs: Array) -> Array:
    """Shape (designs, outcomes, hypotheses)."""
    thetas, outcomes = model.latent.thetas(latents), jnp.asarray(_listed(model))
    terms = thetas[:, None, None, :], designs.T[:, :, None, None], outcomes[:, None, :, None]
    return jnp.exp(model.likelihood(*terms))
