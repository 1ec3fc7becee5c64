// The format of a session's log, as in live/log.py: a header, then one line of JSON for each event.

import { LogError, quoted } from "./errors.js";
import { isObject } from "./values.js";

export const FORMAT = "lindley-log";
export const VERSION = 1;

const KINDS = {
  "an object": isObject,
  "a list": Array.isArray,
  "a whole number": Number.isInteger,
  "a number": Number.isFinite,
  text: (value) => typeof value === "string",
  null: (value) => value === null,
};
const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|\d[\d.e+-]*/g;

export const timestamp = (milliseconds) => new Date(milliseconds).toJSON()?.replace("Z", "+00:00");
export const now = () => timestamp(Date.now());

/** One line. A huge number gets an exponent, or Python would read it as an integer. */
export function encode(entry) {
  const mend = (token) => (/^\d{19,}$/.test(token) ? Number(token).toExponential() : token);
  return `${JSON.stringify(entry).replace(STRING_OR_NUMBER, mend)}\n`;
}

/** The entry for a trial that was told or discarded. */
export function event(trial) {
  const counts = trial.status === "counted";
  return {
    event: counts ? "trial" : "discard",
    condition: trial.condition,
    trial: trial.number,
    proposed: trial.proposed,
    design: trial.design,
    ...(counts && { outcome: trial.outcome }),
    extra: trial.extra,
    ...(trial.stopReason && { stop_reason: trial.stopReason }),
    recorded_at: trial.recordedAt,
  };
}

export function undoEvent({ condition, number }) {
  return { event: "undo", condition, trial: number, recorded_at: now() };
}

export const noteEvent = (extra) => ({ event: "note", extra });

/** A log's `header`, `events` and `rows`, and its `text` without a half-written last line. */
export function parse(log) {
  if (typeof log !== "string") {
    throw new LogError(`log must be the text of an earlier session.log, not ${quoted(log)}.`);
  }
  const lines = log.replace(/^\ufeff/, "").split(/\r\n?|\n/);
  if (lines.length > 1 && isTorn(lines.at(-1))) lines.pop();
  let reader;
  lines.forEach((line, index) => {
    try {
      if (!line.trim()) return;
      const entry = objectIn(line);
      if (!entry) throw new LogError(`${quoted(line)} is not one JSON object`);
      if (reader) reader.take(entry, index + 1);
      else reader = new Reader(checkedHeader(entry));
    } catch (error) {
      const what = reader ? "is damaged" : "is not one that this lindley reads";
      throw new LogError(`The log ${what}, at line ${index + 1}: ${error.message}.`);
    }
  });
  if (!reader) throw new LogError("The log is empty, where line 1 should be its header.");
  const { header, events, rows } = reader;
  return { header, events, rows, text: `${lines.join("\n")}\n` };
}

/** Applies events in order. Their numbers show up a line that was lost or doubled. */
class Reader {
  events = [];
  rows = [];
  #counted = [];
  #counts;

  constructor(header) {
    this.header = header;
    this.#counts = new Map(header.conditions.map(({ name }) => [name, 0]));
  }

  take(entry, line) {
    const kind = get(entry, "event", "text");
    if (kind === "trial" || kind === "discard") {
      this.#add(entry, line);
    } else if (kind === "undo") {
      this.#undo(get(entry, "condition", "text", "null"), get(entry, "trial", "a whole number"));
    } else if (kind === "note" && this.rows.length) {
      this.rows.at(-1).extra = { ...this.rows.at(-1).extra, ...get(entry, "extra", "an object") };
    } else {
      throw new LogError(`an event ${quoted(kind)} is unknown, or out of place`);
    }
    this.events.push(entry);
  }

  #add(entry, line) {
    const counts = entry.event === "trial";
    const trial = {
      condition: get(entry, "condition", "text", "null"),
      number: get(entry, "trial", "a whole number"),
      proposed: get(entry, "proposed", "an object", "null"),
      design: get(entry, "design", "an object"),
      outcome: counts ? get(entry, "outcome", "a number", "a list") : null,
      extra: get(entry, "extra", "an object", "null") ?? {},
      recordedAt: get(entry, "recorded_at", "text", "null"),
      status: counts ? "counted" : "discarded",
      stopReason: get(entry, "stop_reason", "text", "null"),
      line,
    };
    if (!this.#counts.has(trial.condition)) {
      throw new LogError(`the header names no condition ${quoted(trial.condition)}`);
    }
    const due = this.#counts.get(trial.condition) + 1;
    if (trial.number !== due) {
      throw new LogError(
        `it has trial ${trial.number} where trial ${due} is due, so a line was lost or added`,
      );
    }
    this.rows.push(trial);
    if (counts) {
      this.#counted.push(trial);
      this.#counts.set(trial.condition, due);
    }
  }

  #undo(condition, number) {
    const last = this.#counted.pop();
    if (!last || last.condition !== condition || last.number !== number) {
      throw new LogError(`it undoes trial ${number}, which is not the last that counts`);
    }
    last.status = "undone";
    this.#counts.set(condition, number - 1);
  }
}

function checkedHeader(entry) {
  if (entry.format !== FORMAT) throw new LogError(`a log starts with {"format": "${FORMAT}"`);
  if (get(entry, "version", "a whole number") > VERSION) {
    throw new LogError(`it has version ${entry.version}, from a newer lindley. Export again`);
  }
  const conditions = get(entry, "conditions", "a list").map((condition) => ({
    name: get(condition, "name", "text", "null"),
    policy: get(condition, "policy", "text"),
    trials: get(condition, "trials", "a whole number"),
  }));
  return { ...entry, conditions, participant: get(entry, "participant", "text", "null") };
}

function get(entry, key, ...kinds) {
  const value = entry?.[key] ?? null;
  if (kinds.some((kind) => KINDS[kind](value))) return value;
  throw new LogError(`"${key}" must be ${kinds.join(" or ")}, not ${quoted(value)}`);
}

function objectIn(line) {
  try {
    const entry = JSON.parse(line);
    return isObject(entry) ? entry : null;
  } catch {
    return null;
  }
}

/** Whether a last line stops short. One that lacks only its line end is whole. */
function isTorn(line) {
  return ![...line.matchAll(/\}/g)].some(({ index }) => objectIn(line.slice(0, index + 1)));
}
