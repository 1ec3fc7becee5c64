// Plain values: what JSON holds. Any text may be a key, even "__proto__", so objects are made by
// spreading or by Object.fromEntries, and never by assignment.
// Array.from is avoided throughout: Prototype.js, which survey platforms load, replaces it.

import { SettingError, quoted } from "./errors.js";

export const isObject = (value) => Object.prototype.toString.call(value) === "[object Object]";
export const isList = (value) => Array.isArray(value) || ArrayBuffer.isView(value);
export const product = (numbers) => numbers.reduce((a, b) => a * b, 1);
export const range = (count) => [...Array(count).keys()];

export function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([key, x]) => [key, change(x, key)]));
}

/** A deep copy, with typed arrays as lists. */
export function plain(value) {
  if (isList(value)) return [...value].map(plain);
  return isObject(value) ? mapValues(value, plain) : value;
}

export function same(a, b) {
  if (!(isList(a) && isList(b)) && !(isObject(a) && isObject(b))) return a === b;
  const keys = Object.keys(a);
  return (
    keys.length === Object.keys(b).length &&
    keys.every((key) => Object.hasOwn(b, key) && same(a[key], b[key]))
  );
}

/** The entries of nested lists, or null if they have another shape. */
export function flatten(value, shape) {
  if (!shape.length) return isList(value) ? null : [value];
  if (!isList(value) || value.length !== shape[0]) return null;
  const rows = [...value].map((row) => flatten(row, shape.slice(1)));
  return rows.includes(null) ? null : rows.flat();
}

/** The inverse of `flatten`. */
export function nest(entries, shape) {
  if (!shape.length) return entries[0];
  const size = entries.length / shape[0];
  return range(shape[0]).map((i) => nest(entries.slice(i * size, (i + 1) * size), shape.slice(1)));
}

/** A value's cells, by column: `position[0]` in an array, `question.amount` in a row. */
export function cells(name, value, place = []) {
  if (isObject(value)) return Object.entries(value).flatMap(([k, x]) => cells(`${name}.${k}`, x));
  if (isList(value)) return value.flatMap((x, index) => cells(name, x, [...place, index]));
  return [[place.length ? `${name}[${place}]` : name, value]];
}

/** A call's options. One with a wrong name is refused, since it would be lost without a word. */
export function options(given, names, call) {
  if (!isObject(given) || !Object.keys(given).every((name) => names.includes(name))) {
    const found = quoted(isObject(given) ? Object.keys(given) : given);
    throw new SettingError(`${call} takes the options {${names.join(", ")}}, not ${found}.`);
  }
  return given;
}

export function whole(name, value, most, least = 1) {
  if (Number.isInteger(value) && least <= value && value <= most) return value;
  throw new SettingError(
    `${name} must be a whole number from ${least} to ${most}, not ${quoted(value)}.`,
  );
}
