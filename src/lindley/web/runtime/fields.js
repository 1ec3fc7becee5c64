// The kinds of field that a design is made of, as in live/fields.py.

import { clip, decimalsOf, interpolate, round, roundTo } from "./numbers.js";
import { flatten, nest, plain, product, range, same } from "./values.js";

const FAR = 40; // coordinates on a log scale stop here

/** A field of numbers. Allowed values on a grid are numbered by their rank. */
class Ordered {
  ordered = true;

  constructor({ name, unit, shape = [] }) {
    Object.assign(this, { name, unit, shape, size: product(shape) });
  }

  get count() {
    return this.gridded ? this.ranks[1] - this.ranks[0] + 1 : Infinity;
  }

  /** The number that can be shown nearest to any coordinate. */
  nearest(coordinate) {
    const value = this.value(clip(coordinate, ...this.span));
    return this.gridded ? this.atRank(clip(round(this.rank(value)), ...this.ranks)) : value;
  }

  get wanted() {
    return this.shape.length ? `finite, with shape [${this.shape}]` : "a finite number";
  }

  /** The floats for a value that was shown, or null if there are none. */
  fromPlain(value) {
    const floats = flatten(value, this.shape);
    return floats?.every(Number.isFinite) ? floats : null;
  }
}

class Real extends Ordered {
  constructor(entry) {
    super(entry);
    const [low, high, step] = [entry.low ?? -Infinity, entry.high ?? Infinity, entry.step];
    const origin = [low, high].find(Number.isFinite) ?? 0;
    Object.assign(this, { low, high, step, origin, gridded: step !== null, direction: 0 });
    if (entry.log && low > 0) {
      Object.assign(this, { pole: 0, direction: 1 });
    } else if (Number.isFinite(low) !== Number.isFinite(high)) {
      this.direction = Number.isFinite(low) ? 1 : -1;
      this.pole = origin - this.direction * (step ?? 0);
    }
    this.span = [low, high].map((x) => (this.direction ? clip(this.coordinate(x), -FAR, FAR) : x));
    if (this.gridded) {
      this.ranks = [this.rank(low), Math.floor(this.rank(high) + 1e-9)];
      this.decimals = Math.max(decimalsOf(origin), decimalsOf(step));
    }
  }

  coordinate(value) {
    const { pole, direction } = this;
    if (!direction) return value;
    return direction * Math.log(Math.max(direction * (value - pole), Math.exp(-FAR)));
  }

  value(coordinate) {
    const { pole, direction } = this;
    return direction ? pole + direction * Math.exp(direction * coordinate) : coordinate;
  }

  rank(value) {
    return (value - this.origin) / this.step;
  }

  atRank(rank) {
    return this.origin + rank * this.step;
  }

  toPlain(floats) {
    const values = floats.map((x) => clip(x, this.low, this.high));
    return nest(this.gridded ? values.map((x) => roundTo(x, this.decimals)) : values, this.shape);
  }
}

class Levels extends Ordered {
  gridded = true;

  constructor(entry) {
    super(entry);
    this.sorted = [...entry.values].sort((a, b) => a - b);
    this.places = range(this.sorted.length);
    this.span = this.ranks = [0, this.sorted.length - 1];
  }

  rank(value) {
    return interpolate(value, this.sorted, this.places);
  }

  atRank(rank) {
    return interpolate(rank, this.places, this.sorted);
  }

  coordinate(value) {
    return this.rank(value);
  }

  value(coordinate) {
    return this.atRank(coordinate);
  }

  toPlain([value]) {
    return this.sorted[round(this.rank(value))];
  }
}

/** A field that takes one of a list of options. Its float is the option's index. */
class Unordered {
  ordered = false;
  size = 1;

  constructor({ name, labels, rows }) {
    this.name = name;
    this.options = labels ?? rows;
    this.count = this.options.length;
    this.wanted = `one of the field's ${this.count} options`;
  }

  fromPlain(value) {
    const index = this.options.findIndex((option) => same(option, value));
    return index < 0 ? null : [index];
  }

  toPlain([index]) {
    return plain(this.options[index]);
  }
}

const KINDS = { Real, Integer: Real, Levels, Choice: Unordered, Items: Unordered };

export const makeField = (entry) => new KINDS[entry.kind](entry);
