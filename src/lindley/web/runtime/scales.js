// Scales put designs and outcomes into the units that a network works in, as in live/scales.py.

import { range } from "./values.js";

const EDGE = 1e-7; // how near a warp goes to a bound, as a share of the range
const MOST_LABELS = 64;
const FARTHEST = 1e6; // of a point, so that no square of it overflows

export class Scales {
  constructor(entry) {
    this.design = { centre: entry.design_centre, spread: entry.design_spread };
    this.outcome = {
      centre: entry.outcome_centre,
      spread: entry.outcome_spread,
      noise: entry.outcome_noise,
    };
  }

  point(coordinates) {
    const { centre, spread } = this.design;
    const point = Float32Array.from(coordinates, (x, i) => (x - centre[i]) / spread[i]);
    return point.map((x) => Math.min(Math.max(x, -FARTHEST), FARTHEST));
  }

  coordinates(point) {
    const { centre, spread } = this.design;
    return [...point].map((x, i) => centre[i] + spread[i] * x);
  }

  /** What a network reads of one outcome: a coarse view, and a fine one or its label. */
  features(space, outcome) {
    if (space.binary) return Float32Array.from(outcome, (x) => 2 * x - 1);
    const { centre, spread, noise } = this.outcome;
    const offsets = outcome.map((x, i) => warp(space, x) - centre[i]);
    const coarse = offsets.map((x, i) => 4 * Math.asinh(x / (6 * spread[i])));
    const count = space.high - space.low + 1;
    const fine =
      space.labels && count <= MOST_LABELS
        ? outcome.flatMap((x) => range(count).map((label) => Number(x === space.low + label)))
        : offsets.map((x, i) => Math.asinh(x / noise[i]) / Math.asinh((2 * spread[i]) / noise[i]));
    return Float32Array.from([...coarse, ...fine]);
  }
}

/** Stretch outcomes near the bounds of their space, so that noise is more even. */
function warp({ low, high, discrete, clipped }, x) {
  if (clipped || !Number.isFinite(low)) return x;
  const [above, below] = [Math.max(x - low, 0), Math.max(high - x, 0)];
  if (!Number.isFinite(high)) return Math.log(above + (discrete ? 1 : 1e-30));
  const edge = discrete ? 1 : EDGE * (high - low);
  return Math.log(above + edge) - Math.log(below + edge);
}
