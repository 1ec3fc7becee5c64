// What a trial can return, as in live/outcomes.py.

import { SessionError, quoted } from "./errors.js";
import { general } from "./numbers.js";
import { flatten, nest } from "./values.js";

const ROUNDING = 1e-6; // relative: a continuous outcome this near to a bound counts as on it

export class OutcomeSpace {
  constructor({ shape, low, high, discrete, labels, clipped }) {
    Object.assign(this, { shape, discrete, labels, clipped });
    [this.low, this.high] = [low ?? -Infinity, high ?? Infinity];
    this.binary = discrete && low === 0 && high === 1;
  }

  /** What each number of an outcome must be, in words. */
  get entry() {
    const kind = this.discrete ? "a whole number" : "a finite number";
    const [low, high] = [this.low, this.high].map((x) => Number.isFinite(x) && general(x, 7));
    if (this.binary) return "0 or 1";
    if (low && high) return `${kind} from ${low} to ${high}`;
    if (low) return `${kind}, at least ${low}`;
    return high ? `${kind}, at most ${high}` : kind;
  }

  allows(x) {
    if (!(this.discrete ? Number.isInteger(x) : Number.isFinite(x))) return false;
    const slack = this.discrete ? 0 : ROUNDING * Math.abs(x);
    return this.low - slack <= x && x <= this.high + slack;
  }

  fromPlain(outcome) {
    const floats = flatten(outcome, this.shape)?.map((x) => (typeof x === "boolean" ? +x : x));
    if (floats?.every((x) => this.allows(x))) return floats;
    const array = this.shape.length ? `an array of shape [${this.shape}], each entry ` : "";
    throw new SessionError(
      `The outcome must be ${array}${this.entry}, not ${quoted(outcome)}. Nothing was recorded. ` +
        "If the trial gave no response, call discard().",
    );
  }

  toPlain(floats) {
    return nest(floats, this.shape);
  }
}
