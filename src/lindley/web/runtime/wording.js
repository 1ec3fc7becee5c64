// The words of a trial, as in live/wording.py, which checked the templates at export.

import { fixed, general, roundTo, significant } from "./numbers.js";
import { cells, isList, isObject } from "./values.js";

const TOKEN = /\{\{|\}\}|\{([^{}:]*)(?::([^{}]*))?\}/g;
const DIGITS = 6; // significant, of a number on a continuum
const SPANS = [
  ["year", 365, Infinity], // its days, and the most
  ["month", 30, 23],
  ["week", 7, 52],
];

/** How a policy's trials are put to a person. What it returns is text, and never HTML. */
export class Wording {
  #space;
  #least;
  #question;
  #answers;
  #styles;

  constructor({ space, outcomeSpace }, question, answers) {
    [this.#space, this.#least] = [space, outcomeSpace.low];
    [this.#question, this.#answers] = [question, answers];
    this.#styles = new Map(space.fields.map(({ name }) => [name, []]));
    const known = placeholders(space.toPlain(space.columns.map(() => 0)));
    for (const template of [question ?? "", ...answers]) {
      for (const [, name, style = ""] of template.matchAll(TOKEN)) {
        if (name !== undefined) this.#styles.get(known.get(name).field).push(style);
      }
    }
  }

  /** The design with its numbers rounded as they are printed, for `tell(outcome, {shown})`. */
  shown(design) {
    const own = (field) => rounded(design[field.name], field, this.#styles.get(field.name));
    return Object.fromEntries(this.#space.fields.map((field) => [field.name, own(field)]));
  }

  question(design) {
    if (this.#question !== null) return this.#fill(this.#question, design);
    const shown = this.shown(design);
    const part = ({ name, unit = "" }) => `${name}: ${text(shown[name])} ${unit}`.trimEnd();
    return this.#space.fields.map(part).join(", ");
  }

  /** Each `{outcome, label}`, from the least outcome, if they have labels. */
  answers(design) {
    return this.#answers.map((template, i) => ({
      outcome: this.#least + i,
      label: this.#fill(template, design),
    }));
  }

  #fill(template, design) {
    const values = placeholders(this.shown(design));
    return template.replace(TOKEN, (token, name, style) =>
      name === undefined ? token[0] : text(values.get(name).value, style),
    );
  }
}

/** The field and value behind each name. A row's column goes by its bare name too. */
function placeholders(design) {
  const [named, columns] = [new Map(), new Map()];
  for (const [field, own] of Object.entries(design)) {
    for (const [name, value] of [[field, own], ...cells(field, own)]) {
      named.set(name, { field, value });
    }
    for (const [name, value] of isObject(own) ? Object.entries(own) : []) {
      named.set(`${field}.${name}`, { field, value });
      columns.set(name, columns.has(name) ? null : { field, value });
    }
  }
  return new Map([...columns, ...named]);
}

function decimalsIn(style) {
  const found = /\.(\d)f$/.exec(style);
  return found && Number(found[1]);
}

function rounded(value, field, styles) {
  if (!field.ordered) return value;
  if (isList(value)) return [...value].map((item) => rounded(item, field, styles));
  const decimals = styles.map(decimalsIn);
  if (styles.length && !decimals.includes(null)) return roundTo(value, Math.max(...decimals));
  if (field.gridded) return value;
  return significant(value, DIGITS, Math.min(Math.abs(value), field.high - field.low));
}

function text(value, style = "") {
  if (typeof value === "string") return value;
  if (isList(value)) return `(${value.map((item) => text(item, style)).join(", ")})`;
  if (isObject(value)) {
    const parts = Object.entries(value).map(([name, cell]) => `${name}: ${text(cell, style)}`);
    return `(${parts.join(", ")})`;
  }
  if (style === "duration") return duration(value);
  const decimals = decimalsIn(style);
  const digits = decimals === null ? general(+value) : fixed(+value, decimals);
  const grouped = (run) => run.replace(/\B(?=(\d{3})+$)/g, ",");
  return style.startsWith(",") ? digits.replace(/\d+/, grouped) : digits;
}

/** Days as whole years of 365, months of 30 or weeks if they are exactly so, or else as days. */
function duration(days) {
  const fits = ([, length, most]) => days % length === 0 && 0 < days && days / length <= most;
  const [unit, length] = SPANS.find(fits) ?? ["day", 1];
  return `${text(days / length)} ${unit}${days / length === 1 ? "" : "s"}`;
}
