// Instant estimates, as in live/estimator.py and live/networks/reader.py. The posterior of each
// parameter's normal score is a mixture of logistics, and a table turns scores into values.

import { SettingError, quoted } from "./errors.js";
import { concatenate, dot, sigmoid, softmax, swish } from "./layers.js";
import { clip, fixed, interpolate } from "./numbers.js";
import { cells, mapValues, nest, product, range } from "./values.js";

const SCORES = range(49).map((i) => i / 4 - 6);
const COMPONENTS = 4;
const [FAMILIAR, DOUBT] = [3, 0.35];
const NODES = range(161).map((i) => i / 8 - 10); // of the trapezium rule, under a standard logistic
const MASSES = softmax(NODES.map((x) => -2 * Math.log(Math.cosh(x / 2))));

export class Estimator {
  constructor({ reader, parameters, quantiles }, weights) {
    Object.assign(this, { reader, parameters, quantiles, weights });
    this.whole = parameters.flatMap(({ shape, whole }) => Array(product(shape)).fill(whole));
  }

  start() {
    return new Float32Array(this.reader.tally);
  }

  /** One trial's part of the tally. */
  encode(point, picks, outcome) {
    return this.weights.layers("encode", concatenate(point, ...this.weights.embed(picks), outcome));
  }

  estimate(summary, tally, count, trials) {
    const clock = Float32Array.of(2 * Math.min(count / trials, 1) - 1, 2 / (1 + count));
    const average = tally.map((x) => x * clock[1]);
    const inputs = concatenate(summary, average, clock);
    const hidden = this.weights.layers("read", inputs, swish).map(swish);
    const outputs = this.weights.layers("emit", concatenate(inputs, hidden));
    const mixtures = this.quantiles.map((table, number, { length }) => {
      const part = (i) =>
        range(COMPONENTS).map((c) => outputs[(i * COMPONENTS + c) * length + number]);
      return new Mixture(part(0), part(1), part(2), table, this.whole[number]);
    });
    return new Estimate(this.parameters, mixtures);
  }
}

/** The posterior of one number. */
class Mixture {
  constructor(logits, centres, logScales, table, whole) {
    centres = centres.map((x) => clip(x, SCORES[0], SCORES.at(-1)));
    Object.assign(this, { shares: softmax(logits), centres, table, whole });
    const doubts = centres.map((x) => DOUBT * Math.max(Math.abs(x) - FAMILIAR, 0));
    this.scales = logScales.map((x, c) => Math.exp(clip(2 * x - 0.7, -12, 2)) + doubts[c]);
    const values = centres.flatMap((x, c) =>
      NODES.map((at) => this.value(x + this.scales[c] * at)),
    );
    const masses = this.shares.flatMap((share) => MASSES.map((mass) => share * mass));
    this.mean = dot(masses, values);
    const squares = values.map((x) => (x - this.mean) ** 2);
    this.sd = Math.sqrt(dot(masses, squares));
  }

  value(score) {
    const value = interpolate(score, SCORES, this.table);
    return this.whole ? Math.floor(value + 0.5) : value;
  }

  quantile(share) {
    let score = 0;
    for (let i = 0, step = SCORES.at(-1) / 2; i < 32; i++, step /= 2) {
      const below = this.centres.map((x, c) => sigmoid((score - x) / this.scales[c]));
      score += dot(this.shares, below) < share ? step : -step;
    }
    return this.value(score);
  }
}

/** Each parameter's posterior, by name: a number, or nested arrays in the parameter's shape. */
class Estimate {
  #parameters;
  #mixtures;

  constructor(parameters, mixtures) {
    [this.#parameters, this.#mixtures] = [parameters, mixtures];
    this.mean = this.#named((mixture) => mixture.mean);
    this.sd = this.#named((mixture) => mixture.sd);
  }

  /** The ends of the central interval that holds this share of the posterior. */
  interval(level = 0.9) {
    if (!(typeof level === "number" && 0 < level && level < 1)) {
      throw new SettingError(`level must lie between 0 and 1, such as 0.9, not ${quoted(level)}.`);
    }
    const [low, high] = [1 - level, 1 + level].map((x) => this.#named((m) => m.quantile(x / 2)));
    return mapValues(low, (value, name) => [value, high[name]]);
  }

  /** Each number's name, mean, sd and 90% interval, as text to the second digit of its sd. */
  rows() {
    const names = this.#parameters.flatMap(({ name }) => cells(name, this.mean[name]));
    return this.#mixtures.map((mixture, i) => {
      const digits = clip(1 - Math.floor(Math.log10(mixture.sd || 1)), 0, 12);
      const figures = { low: mixture.quantile(0.05), high: mixture.quantile(0.95) };
      const { mean, sd } = mixture;
      return { name: names[i][0], ...mapValues({ mean, sd, ...figures }, (x) => fixed(x, digits)) };
    });
  }

  toString() {
    const line = (r) => `${r.name}: ${r.mean} \u00b1 ${r.sd} (90% from ${r.low} to ${r.high})`;
    return this.rows().map(line).join("\n");
  }

  #named(measure) {
    const numbers = this.#mixtures.map(measure);
    const own = ({ name, shape }) => [name, nest(numbers.splice(0, product(shape)), shape)];
    return Object.fromEntries(this.#parameters.map(own));
  }
}
