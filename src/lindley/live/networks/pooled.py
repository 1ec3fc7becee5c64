"""The network of Foster et al. (2021): an emitter that reads the sum of the trials' encodings."""

from dataclasses import dataclass

from lindley import limits
from lindley.live.arrays import Array, namespace, relu
from lindley.live.networks.base import Layout, Network, Offers, Plan, Weights, layers, plan_layers


@dataclass(frozen=True)
class Pooled(Network):
    """Blind to the order of trials. The memory is the running sum, so each trial costs the same.

    Args:
        encoder_layers: Hidden layers of the encoder.
        emitter_layers: Hidden layers of the emitter.
        softplus: Use softplus in place of ReLU.
        two_heads: A yes/no outcome picks one of two heads of the encoder, and is no input to it.
    """

    width: int = 256
    encoding: int = 16
    encoder_layers: int = 1
    emitter_layers: int = 0
    softplus: bool = False
    two_heads: bool = False

    def __post_init__(self) -> None:
        wide, deep = (1, 1024), (0, 6)
        limits.hold_whole(self, width=wide, encoding=wide, encoder_layers=deep, emitter_layers=deep)

    def blueprint(self, layout: Layout) -> dict[str, Plan]:
        if layout.options or (self.two_heads and layout.features != 1):
            raise ValueError("a Pooled network takes no Choice or Items; two heads need yes/no")
        inputs = layout.dimensions + (0 if self.two_heads else layout.features)
        encoder = [
            inputs,
            *[self.width] * self.encoder_layers,
            self.encoding * (1 + self.two_heads),
        ]
        emitter = [self.encoding, *[self.width] * self.emitter_layers, layout.dimensions]
        return plan_layers("encode", encoder, 1 / layout.trials) | plan_layers("emit", emitter, 0.5)

    def start(self, weights: Weights) -> Array:
        return namespace(weights["emit.0.bias"]).zeros(self.encoding, "float32")

    def offer(self, weights: Weights, memory: Array, picks: Array) -> Offers:
        return Offers.sole(layers(weights, "emit", memory, self._activate), 1.0)

    def observe(
        self,
        weights: Weights,
        memory: Array,
        point: Array,
        picks: Array,
        outcome: Array,
        clock: Array,
    ) -> Array:
        xp = namespace(memory, point)
        if self.two_heads:
            no, yes = layers(weights, "encode", point, self._activate).reshape(2, -1)
            return memory + xp.where(outcome > 0, yes, no)
        return memory + layers(weights, "encode", xp.concatenate([point, outcome]), self._activate)

    def summary(self, memory: Array) -> Array:
        return namespace(memory).arcsinh(memory)

    def _activate(self, x: Array) -> Array:
        return namespace(x).logaddexp(x, 0) if self.softplus else relu(x)
