// A design space, as in live/space.py. A design is a list of floats: the ordered fields' numbers,
// then one index (a pick) for each unordered field.

import { SessionError, SettingError, quoted } from "./errors.js";
import { makeField } from "./fields.js";
import { product, range } from "./values.js";

export class DesignSpace {
  #starts;

  constructor({ fields, max_repeats: maxRepeats }) {
    this.fields = fields.map(makeField);
    this.maxRepeats = maxRepeats;
    this.unordered = this.fields.filter((field) => !field.ordered);
    const laidOut = [...this.fields.filter((field) => field.ordered), ...this.unordered];
    /** The field behind each float of a design. */
    this.columns = laidOut.flatMap((field) => Array(field.size).fill(field));
    this.dimensions = this.columns.length - this.unordered.length;
    /** The floats by which repeats are counted: all but those on a continuum. */
    this.counted = range(this.columns.length).filter((i) => this.columns[i].gridded !== false);
    this.#starts = this.fields.map((field) => this.columns.indexOf(field));
  }

  coordinates(design) {
    return design.slice(0, this.dimensions).map((x, i) => this.columns[i].coordinate(x));
  }

  picks(design) {
    return design.slice(this.dimensions);
  }

  /** The design that can be shown nearest to any coordinates. */
  design(coordinates, picks) {
    return [...coordinates.map((x, i) => this.columns[i].nearest(x)), ...picks];
  }

  /** Throw if the cap on repeats leaves too few designs for an experiment. */
  requireRoom(trials) {
    const distinct = product(this.counted.map((i) => this.columns[i].count));
    if (this.maxRepeats && distinct * this.maxRepeats < trials) {
      throw new SettingError(
        `${distinct} distinct designs with max_repeats=${this.maxRepeats} fill ` +
          `${distinct * this.maxRepeats} trials, not ${trials}. Run fewer trials.`,
      );
    }
  }

  toPlain(design) {
    const floats = (field, i) => design.slice(this.#starts[i], this.#starts[i] + field.size);
    return Object.fromEntries(this.fields.map((f, i) => [f.name, f.toPlain(floats(f, i))]));
  }

  /** One design from the values that were shown, which need not be on the grid. */
  fromPlain(design) {
    const [names, given] = [this.fields.map((field) => field.name), Object.keys(design)];
    if (names.length !== given.length || !names.every((name) => given.includes(name))) {
      throw new SessionError(`A design has the fields ${quoted(names)}, not ${quoted(given)}.`);
    }
    const floats = Array(this.columns.length);
    this.fields.forEach((field, i) => {
      const own = field.fromPlain(design[field.name]);
      if (!own) {
        throw new SessionError(
          `${quoted(field.name)} was ${quoted(design[field.name])}, but must be ${field.wanted}.`,
        );
      }
      floats.splice(this.#starts[i], field.size, ...own);
    });
    return floats;
  }
}
