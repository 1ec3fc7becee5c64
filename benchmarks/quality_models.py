"""Models from many fields, each awkward in its own way. The defaults must serve them all."""

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax.nn import sigmoid

from lindley import Choice, Integer, Items, Levels, Model, Real


def qubit() -> Model:
    """Quantum physics. Ramsey fringes: a periodic likelihood, with many modes."""

    def outcome(theta: dict, design: dict) -> dist.Distribution:
        contrast = 0.48 * jnp.exp(-design["wait"] / 150)
        return dist.Bernoulli(0.5 + contrast * jnp.cos(theta["frequency"] * design["wait"]))

    design = {"wait": Real(0.5, 200, log=True, unit="µs")}
    return Model({"frequency": dist.Uniform(0.0, 1.0)}, design, outcome, trials=30)


def barometer() -> Model:
    """Metrology. A leak's small signal, on outcomes near 100,000."""

    def outcome(theta: dict, design: dict) -> dist.Distribution:
        excess = theta["excess"] * jnp.exp(-design["time"] / theta["constant"])
        return dist.Normal(theta["ambient"] + excess, 0.05)

    prior = {
        "ambient": dist.Normal(101_325.0, 1.0),
        "excess": dist.LogNormal(1.0, 0.5),
        "constant": dist.LogNormal(4.0, 1.0),
    }
    return Model(prior, {"time": Real(0, 2000, unit="s")}, outcome, trials=12)


def resonance() -> Model:
    """Spectroscopy. Photon counts from a narrow line, which must first be found."""

    def outcome(theta: dict, design: dict) -> dist.Distribution:
        detuning = (design["frequency"] - theta["centre"]) / 2.0
        return dist.Poisson(3 + theta["height"] * jnp.exp(-0.5 * detuning**2))

    prior = {"centre": dist.Uniform(2800.0, 2900.0), "height": dist.LogNormal(3.5, 0.3)}
    return Model(prior, {"frequency": Real(2800, 2900, unit="MHz")}, outcome, trials=30)


def dosing() -> Model:
    """Pharmacology. A rating of pain relief, under a design with four kinds of field."""

    def outcome(theta: dict, design: dict) -> dist.Distribution:
        exposure = design["dose"] * -jnp.expm1(-design["days"] / theta["onset"])
        effect = 8 * sigmoid(1.5 * (jnp.log(exposure) - theta["potency"][design["drug"]]))
        relief = effect - theta["sensitivity"] * design["pressure"]
        return dist.OrderedLogistic(2 * relief, jnp.array([-2.0, 2.0, 6.0, 10.0]))

    prior = {
        "potency": dist.Normal(jnp.array([2.0, 3.0, 3.5]), jnp.array([1.0, 0.5, 1.0])),
        "onset": dist.LogNormal(1.2, 0.6),
        "sensitivity": dist.LogNormal(0.0, 0.5),
    }
    design = {
        "drug": Choice(["first", "second", "third"]),
        "dose": Real(1, 300, log=True, unit="mg"),
        "days": Integer(1, 14),
        "pressure": Levels([0, 0.5, 1, 2, 4]),
    }
    return Model(prior, design, outcome, trials=20)


def retention() -> Model:
    """Memory. A discrete parameter picks the law of forgetting; the design sets the total."""

    def outcome(theta: dict, design: dict) -> dist.Distribution:
        lag, rate = design["lag"], theta["rate"]
        laws = jnp.array([(1 + lag) ** -rate, jnp.exp(-rate * lag / 5), 1 / (1 + rate * lag)])
        overload = jnp.exp(-((design["words"] / 25) ** 2))
        return dist.Binomial(design["words"], theta["start"] * overload * laws[theta["law"]])

    prior = {
        "law": dist.Categorical(jnp.ones(3) / 3),
        "start": dist.Beta(6.0, 2.0),
        "rate": dist.LogNormal(-1.2, 0.8),
    }
    design = {"lag": Real(0, 100, unit="s"), "words": Integer(1, 20)}
    return Model(prior, design, outcome, trials=15)


def conjoint() -> Model:
    """Marketing. Ten part-worths, from choices between two products."""

    def outcome(theta: dict, design: dict) -> dist.Distribution:
        return dist.Bernoulli(logits=theta["worths"] @ design["difference"])

    prior = {"worths": dist.Normal(0.0, 1.0).expand((10,))}
    return Model(prior, {"difference": Real(-1, 1, shape=(10,))}, outcome, trials=25)


def contrast_sensitivity() -> Model:
    """Vision. A log-parabolic sensitivity curve, over a hundred trials."""

    def outcome(theta: dict, design: dict) -> dist.Distribution:
        octaves = jnp.log2(design["frequency"] / theta["peak"]) / theta["width"]
        log_sensitivity = theta["gain"] - 1.2 * octaves**2
        drive = 2 * (jnp.log10(design["contrast"]) + log_sensitivity)
        return dist.Bernoulli(0.25 - 0.72 * jnp.expm1(-(10 ** jnp.minimum(drive, 2))))

    prior = {
        "gain": dist.Normal(1.9, 0.4),
        "peak": dist.LogNormal(1.0, 0.5),
        "width": dist.LogNormal(1.1, 0.25),
    }
    design = {"frequency": Real(0.2, 36, log=True), "contrast": Real(0.001, 1, log=True)}
    return Model(prior, design, outcome, trials=100)


def enzyme() -> Model:
    """Biochemistry. Inhibited Michaelis-Menten rates with gamma noise, on unbounded designs."""

    def outcome(theta: dict, design: dict) -> dist.Distribution:
        binding = theta["affinity"] * (1 + design["inhibitor"] / theta["inhibition"])
        rate = 0.5 + theta["top"] * design["substrate"] / (binding + design["substrate"])
        return dist.Gamma(50.0, 50.0 / rate)

    prior = {
        "top": dist.LogNormal(3.0, 0.7),
        "affinity": dist.LogNormal(-7.0, 1.5),
        "inhibition": dist.LogNormal(-11.0, 1.5),
    }
    design = {"substrate": Real(0, 0.05, unit="M"), "inhibitor": Real(0, np.inf, unit="M")}
    return Model(prior, design, outcome, trials=12)


def item_bank() -> Model:
    """Education. An adaptive test from a bank of 200 items, none asked twice."""
    difficulties, slopes = np.random.default_rng(0).normal([0, 0.3], [1.4, 0.35], (200, 2)).T
    pairs = zip(difficulties, np.exp(slopes), strict=True)
    rows = [{"difficulty": difficulty, "slope": slope} for difficulty, slope in pairs]

    def outcome(theta: dict, design: dict) -> dist.Distribution:
        item = design["item"]
        return dist.Bernoulli(logits=item["slope"] * (theta["ability"] - item["difficulty"]))

    prior = {"ability": dist.Normal(0.0, 1.2)}
    return Model(prior, {"item": Items(rows)}, outcome, max_repeats=1, trials=20)


DEVELOPMENT = (qubit, barometer, resonance, dosing, retention, conjoint)
HELD_OUT = (contrast_sensitivity, enzyme, item_bank)
