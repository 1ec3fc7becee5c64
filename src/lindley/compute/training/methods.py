"""The training methods: a network, an objective and an optimiser that go together."""

from abc import ABC, abstractmethod
from dataclasses import astuple, dataclass, replace

import numpy as np
import optax

from lindley import limits
from lindley.compute.devices import device_bytes
from lindley.compute.model import Model
from lindley.compute.training.contrastive import Enumerated, Sampled, Stepwise
from lindley.compute.training.lookahead import Lookahead, network_for
from lindley.compute.training.objective import Objective
from lindley.errors import SettingError
from lindley.live.fields import Integer
from lindley.live.networks import Fixed, Pooled
from lindley.live.networks.base import Layout, Network, Plan
from lindley.live.scales import Scales

_WIDEST = 16  # an accelerator's shard, against a CPU's
_LARGEST = 3.0  # network, against the default's widths
_DECAY = 0.25  # of the matrices, in a network of the default size
# Scales that leave a design alone, and under which an outcome's fine view is linear in it.
_UNFITTED = 0, 1, 0, 0.75, 1e3
_LONG = 50  # trials, past which half a batch holds enough of them


def _muon(decay: float = 0.0) -> optax.GradientTransformation:
    return optax.contrib.muon(1.0, consistent_rms=0.2, weight_decay=decay)


class Method(ABC):
    name: str
    batch: int
    """Rollouts in each step, on one CPU."""
    rate: float
    """The peak learning rate."""
    effort: float = 1.0
    """The length of a default run, against the default method's."""
    may_stall = True
    """Whether a start that gains nothing has failed. A list of designs may start out well."""
    tables = False
    """Whether a table may take the trained network's place."""

    @abstractmethod
    def network(self, model: Model) -> Network: ...

    def at(self, effort: float) -> "Method":
        """The method as a run with so much effort uses it."""
        return self

    @property
    def step_price(self) -> float:
        """What a run is charged for a step, against one of the default network."""
        return 1.0

    def scales(self, model: Model) -> Scales:
        return model.survey.scales

    def plans(self, network: Network, layout: Layout) -> dict[str, Plan]:
        return network.blueprint(layout)

    def objective(self, model: Model, trials: int) -> Objective:
        return Lookahead(model, self.network(model))

    def batch_for(self, trials: int) -> int:
        return self.batch if trials <= _LONG else self.batch // 2

    def rollouts(self, trials: int, shards: int, each_bytes: float) -> int:
        """How many a shard takes. More devices, and accelerators, make steps less noisy."""
        half = self.batch_for(trials) // 2
        fitting = device_bytes() / 4 // (each_bytes * half)
        return half * int(np.clip(fitting, 2 if shards == 1 else 1, _WIDEST))

    def optimiser(self, model: Model, role: str) -> optax.GradientTransformation:
        """For the weights with some role, at a learning rate of one."""
        return optax.adam(1.0)


@dataclass(frozen=True)
class Default(Method):
    name = "default"
    batch = 128
    rate = 2e-3
    tables = True
    size: float = 1.0
    """A factor on the network's widths."""

    def network(self, model: Model) -> Network:
        return network_for(model, self.size)

    def at(self, effort: float) -> Method:
        """A default run fills its network, so more steps gain little without more room."""
        return replace(self, size=min(max(effort, 1) ** (1 / 3), _LARGEST))

    @property
    def step_price(self) -> float:
        return self.size**1.5

    def optimiser(self, model: Model, role: str) -> optax.GradientTransformation:
        if role == "matrix":
            return _muon(_DECAY / self.size**2)
        if role == "itinerary":
            # It is noise that blurs a zoom, so it fades. But a design that leans on a bound, or
            # whose outcome does, gets no gradient, and without it every trial would be the same.
            stuck = model.survey.cornered | bool(model.traits.ends)
            return optax.adamw(5.0, weight_decay=np.where(stuck, 0, 0.8).astype("f4"))
        return optax.adam(5.0 if role == "embedding" else 1.0)


@dataclass(frozen=True)
class FixedDesign(Method):
    name = "fixed"
    batch = 128
    rate = 0.04
    effort = 0.25
    may_stall = False

    def network(self, model: Model) -> Network:
        return Fixed()


@dataclass(frozen=True)
class Paper(Method):
    """Deep Adaptive Design as Foster et al. (2021) give it: a pooled network, trained on sPCE.

    Args:
        gradient: "pathwise", "score", "enumerated", or "stepwise", which is the score gradient
            with less noise. "auto" is pathwise or stepwise where the outcomes allow it.
        encoder: A `Pooled` network of any size. By default a yes/no outcome gets two heads.
        samples: The number of contrastive samples, L.
        batch: Rollouts in each step.
        rate: The peak learning rate.
        muon: Train the matrices with Muon. The paper uses Adam throughout.
        cap: The longest gradient that one design of a rollout may get. The paper has none.
        raw: Give the first weights PyTorch's spread, and fit no scales, as the paper fits none.
            Designs and outcomes must then be of order one.
    """

    gradient: str = "auto"
    encoder: Pooled | None = None
    samples: int = 1024
    batch: int = 256
    rate: float = 1e-3
    muon: bool = False
    cap: float | None = None
    raw: bool = False
    name = "paper"

    def __post_init__(self) -> None:
        if self.gradient not in (names := ["auto", "pathwise", "score", "stepwise", "enumerated"]):
            raise SettingError(f"gradient must be one of {names}, not {self.gradient!r}.")
        if not isinstance(self.encoder, Pooled | None):
            raise SettingError(f"encoder must be a lindley.Pooled, not {self.encoder!r:.80}.")
        object.__setattr__(self, "rate", limits.positive("rate", self.rate))
        if self.cap is not None:
            object.__setattr__(self, "cap", limits.positive("cap", self.cap))
        limits.hold_whole(self, samples=(1, limits.BATCH), batch=(4, limits.BATCH))

    def network(self, model: Model) -> Network:
        space = model.traits.outcome_space
        return self.encoder or Pooled(two_heads=space.binary and space.size == 1)

    def scales(self, model: Model) -> Scales:
        fitted = super().scales(model)
        return Scales(*map(np.full_like, astuple(fitted), _UNFITTED)) if self.raw else fitted

    def plans(self, network: Network, layout: Layout) -> dict[str, Plan]:
        plans = super().plans(network, layout)
        if not self.raw:
            return plans
        inputs = {name: plans[name.replace("bias", "matrix")].shape[0] for name in plans}
        return {
            name: plan._replace(gain=(3 * inputs[name]) ** -0.5) for name, plan in plans.items()
        }

    def optimiser(self, model: Model, role: str) -> optax.GradientTransformation:
        return _muon() if self.muon and role == "matrix" else super().optimiser(model, role)

    def batch_for(self, trials: int) -> int:
        return self.batch

    def rollouts(self, trials: int, shards: int, each_bytes: float) -> int:
        return max(2, self.batch // shards)

    def objective(self, model: Model, trials: int) -> Objective:
        whole = any(isinstance(field, Integer) for field in model.design.values())
        if model.nuisances is not None or model.space.unordered or whole:
            raise SettingError(
                "The paper's method has no targets, Integer, Choice or Items. Use the default."
            )
        gradient, traits = self.gradient, model.traits
        if gradient == "auto":
            gradient = "pathwise" if traits.pathwise else "stepwise" if traits.few else "score"
        if gradient == "enumerated":
            return Enumerated(model, self.samples, trials, self.cap)
        if gradient == "stepwise":
            return Stepwise(model, self.samples, self.cap)
        return Sampled(model, self.samples, gradient == "score", self.cap)


METHODS: dict[str, Method] = {
    "default": Default(),
    "fixed": FixedDesign(),
    "paper": Paper(),
    "paper-score": Paper("score"),
    "paper-enumerated": Paper("enumerated"),
}


def resolve(method: str | Method) -> Method:
    if isinstance(method, Method):
        return method
    if method not in list(METHODS):
        raise SettingError(f"method must be one of {list(METHODS)}, not {method!r:.80}.")
    return METHODS[method]
