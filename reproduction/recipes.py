"""The paper's models and networks (appendix D), and the optimiser settings that suit a CPU."""

from lindley import Paper, Pooled, models
from reproduction.bench import Recipe

LOCATION = models.location_finding()
DISCOUNTING = models.discounting()
DEATH = models.death_process()
LINE = models.location_finding(1, 1, trials=2)

_SHALLOW = Pooled(256, 16, encoder_layers=1, emitter_layers=0)
_TWO_HEADS = Pooled(256, 16, encoder_layers=2, emitter_layers=2, softplus=True, two_heads=True)
_NARROW = Pooled(128, 16, encoder_layers=2, emitter_layers=2, softplus=True)


def location_finding(seed: int = 0) -> Recipe:
    method = Paper("pathwise", _SHALLOW, samples=2000, batch=1024, rate=2e-4, cap=1, raw=True)
    return Recipe(f"location-finding-dad-{seed}", LOCATION, method, 20_000, seed)


def discounting() -> Recipe:
    method = Paper("stepwise", _TWO_HEADS, samples=500, batch=64, rate=4e-4, muon=True)
    return Recipe("discounting-dad", DISCOUNTING, method, 10_000)


def short_discounting(gradient: str) -> Recipe:
    """A step of enumeration goes through all 1,024 histories, whatever the batch."""
    batch, steps = {"enumerated": (4, 2000), "score": (256, 4000), "stepwise": (64, 2000)}[gradient]
    method = Paper(gradient, _TWO_HEADS, samples=500, batch=batch, rate=7e-4, muon=True)
    return Recipe(f"discounting-10-{gradient}", DISCOUNTING.replace(trials=10), method, steps)


def death_process() -> Recipe:
    method = Paper("score", _NARROW, samples=500, batch=256, rate=5e-4, muon=True)
    return Recipe("death-process-dad", DEATH, method, 2000)


def line() -> Recipe:
    method = Paper("pathwise", _SHALLOW, samples=500, batch=512, rate=1e-3, muon=True)
    return Recipe("line-dad", LINE, method, 2000)
