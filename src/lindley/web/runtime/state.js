// A session's state: its log, packed into a short string of letters, digits, "-" and "_".
//
// It is JSON in base 64: the header, then the events. A trial's event is a list, with each design
// as its fields' values and an option as its index. A state that was cut short is refused.

import { LogError, quoted } from "./errors.js";
import { encode, parse, timestamp } from "./log.js";
import { same } from "./values.js";

const PREFIX = "lindley1_";
const KINDS = ["trial", "discard"];

export function pack(log, plan) {
  const { header, events } = parse(log);
  const packed = events.map((entry) => {
    try {
      const short = shorten(entry, header, plan);
      return same(lengthen(short, header, plan), entry) ? short : entry;
    } catch {
      return entry; // an undo or a note
    }
  });
  const bytes = new TextEncoder().encode(JSON.stringify([header, ...packed]));
  const base64 = btoa([...bytes].map((byte) => String.fromCharCode(byte)).join(""));
  return PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** The log in a state. `planOf` makes the plan for a header, or throws. */
export function unpack(state, planOf) {
  const [first, ...packed] = undamaged(state, () => {
    if (!state.startsWith(PREFIX)) throw new LogError();
    const text = atob(state.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(text, (letter) => letter.charCodeAt(0));
    return [...JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes))];
  });
  const { header } = undamaged(state, () => parse(encode(first)));
  const plan = planOf(header);
  const full = (entry) => (Array.isArray(entry) ? lengthen(entry, header, plan) : entry);
  return undamaged(state, () => [header, ...packed.map(full)].map(encode).join(""));
}

function undamaged(state, read) {
  try {
    return read();
  } catch {
    throw new LogError(
      `state must be the whole of an earlier session.state, not ${quoted(state)}.`,
    );
  }
}

function shorten(entry, header, plan) {
  const { fields } = plan.policies.get(entry.condition).space;
  const values = (design) =>
    fields.map((f) => (f.ordered ? design[f.name] : f.fromPlain(design[f.name])[0]));
  return [
    KINDS.indexOf(entry.event),
    header.conditions.findIndex(({ name }) => name === entry.condition),
    entry.trial,
    entry.proposed && values(entry.proposed),
    same(entry.design, entry.proposed) ? 0 : values(entry.design),
    entry.extra,
    Date.parse(entry.recorded_at) - Date.parse(header.started_at) || 0,
    ...("outcome" in entry ? [entry.outcome] : []),
  ];
}

function lengthen([kind, place, trial, proposed, shown, extra, elapsed, ...told], header, plan) {
  const condition = header.conditions[place].name;
  const { fields } = plan.policies.get(condition).space;
  const design = (values) =>
    Object.fromEntries(
      fields.map((f, i) => [f.name, f.ordered ? values[i] : f.options[values[i]]]),
    );
  return {
    event: KINDS[kind],
    condition,
    trial,
    proposed: proposed && design(proposed),
    design: design(shown || proposed),
    ...(told.length && { outcome: told[0] }),
    extra,
    recorded_at: timestamp(Date.parse(header.started_at) + elapsed),
  };
}
