// The sessions that this browser holds: their downloads, and the list of them.

import { counted, download, element, make, say } from "./elements.js";

/** A name that is safe on any file system, and that no other session has. */
export function fileName({ participant, startedAt }, extension) {
  const safe = (text) => text.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "");
  const time = new Date(startedAt).toISOString().replace(/[-:]/g, "").replace("T", "-");
  const words = [document.title.toLowerCase(), participant ?? ""].map(safe).filter(Boolean);
  return [...words.map((word) => word.slice(0, 30)), time.slice(0, 15)].join("-") + extension;
}

export function downloadLog(record) {
  download(fileName(record, ".jsonl"), record.log, "application/octet-stream");
}

export function describe({ count, done, startedAt }) {
  const time = new Date(startedAt).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return `${done ? "finished" : "unfinished"}, ${counted(count, "answer")}, started ${time}`;
}

/** List some `{key, record}`. Only a session that was downloaded can be removed. */
export function list(sessions, actions) {
  const waiting = sessions.filter(({ record }) => !record.downloaded).length;
  const heading = `${counted(sessions.length, "session")} in this browser`;
  say("archive-heading", waiting ? `${heading}, ${waiting} not yet downloaded` : heading);
  element("sessions").replaceChildren(...sessions.map((session) => item(session, actions)));
}

function item({ key, record }, actions) {
  const name = record.participant ?? "No ID";
  const state = `${describe(record)}, ${record.downloaded ? "downloaded" : "not yet downloaded"}`;
  const button = (label, action, disabled = false) => {
    const properties = { type: "button", ariaLabel: `${label} ${name}`, disabled };
    return make("button", { ...properties, onclick: () => action(key) }, label);
  };
  return make(
    "li",
    {},
    make("div", {}, make("strong", {}, name), make("span", { className: "muted" }, state)),
    button("Download", actions.download),
    button("Remove", actions.remove, !record.downloaded),
  );
}
