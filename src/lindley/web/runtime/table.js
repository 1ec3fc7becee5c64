// A session's trials as a table with one value in each cell, as in live/table.py.

import { cells, range } from "./values.js";

/** A map of each column by name. A cell that a trial lacks is null. */
export function tabulate(trials, participant) {
  const columns = (row) => columnsOf(trials.map((trial) => new Map(row(trial))));
  const first = [
    ["participant", trials.map(() => participant)],
    ["condition", trials.map((trial) => trial.condition)],
    ["trial", trials.map((trial) => trial.number)],
    ["status", trials.map((trial) => trial.status)],
  ];
  const last = [
    ["stop_reason", trials.map((trial) => trial.stopReason)],
    ["recorded_at", trials.map((trial) => trial.recordedAt)],
  ];
  const designs = columns(({ design }) => Object.entries(design).flatMap((x) => cells(...x)));
  const outcomes = columns(({ outcome }) => (outcome === null ? [] : cells("outcome", outcome)));
  const proposals = columns(({ proposed }) => cells("proposed", proposed ?? {}));
  const extras = columns(({ extra }) => Object.entries(extra));
  const results = [...outcomes, ...proposals];
  const main = [...first, ...apart(designs, "design", [...first, ...results, ...last]), ...results];
  return new Map([...main, ...apart(extras, "extra", [...main, ...last]), ...last]);
}

/** One object for each row. */
export function records(table) {
  return rowsOf(table).map((row) =>
    Object.fromEntries([...table.keys()].map((n, i) => [n, row[i]])),
  );
}

/** The text of a CSV file. Its first character tells a spreadsheet that it is UTF-8. */
export function csv(table) {
  const lines = [[...table.keys()], ...rowsOf(table)].map((row) => `${row.map(asText)}\r\n`);
  return `\ufeff${lines.join("")}`;
}

/** Put an apostrophe before text that a spreadsheet would run as a formula. */
function asText(cell) {
  if (cell === null) return "";
  if (typeof cell === "boolean") return cell ? "True" : "False";
  const text =
    typeof cell === "string" ? cell.replace(/^[=+\-@\t\r]/, "'$&") : JSON.stringify(cell);
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function rowsOf(table) {
  return range(table.get("trial").length).map((i) => [...table.values()].map((x) => x[i]));
}

function columnsOf(rows) {
  const names = new Set(rows.flatMap((row) => [...row.keys()]));
  return [...names].map((name) => [name, rows.map((row) => row.get(name) ?? null)]);
}

/** Rename the columns whose names are taken, such as a design field called `condition`. */
function apart(columns, prefix, others) {
  const taken = new Map(others);
  return columns.map(([name, column]) => [taken.has(name) ? `${prefix}.${name}` : name, column]);
}
