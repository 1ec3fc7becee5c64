// Sessions kept in the browser. Each has a key of its own, and a stored log is only ever extended.
//
// A record holds a session's `log`, and what it takes to list it without its policy. One that
// localStorage refuses is held in memory, and in sessionStorage so that it outlives a reload.

const PREFIX = "lindley:session:";

export const newKey = () => `${PREFIX}${Date.now()}-${Math.random().toString(36).slice(2)}`;

/** Storage may be forbidden or full, and anything may have written to it. */
function attempt(action, otherwise = null) {
  try {
    return action();
  } catch {
    return otherwise;
  }
}

function readFrom(area, key) {
  const record = attempt(() => JSON.parse(window[area].getItem(key)));
  return typeof record?.log === "string" ? record : null;
}

function writeTo(area, key, value) {
  return attempt(() => (window[area].setItem(key, JSON.stringify(value)), true), false);
}

function keysOf(area) {
  return attempt(() => Object.keys(window[area]), []).filter((key) => key.startsWith(PREFIX));
}

export class Store {
  #held = new Map();
  #tabKey;

  constructor(place) {
    this.#tabKey = `lindley:tab:${place}`;
    for (const key of keysOf("sessionStorage")) {
      const record = readFrom("sessionStorage", key);
      if (record) this.#held.set(key, record);
    }
  }

  /** The key of the session that this tab has open, if any. */
  get current() {
    return attempt(() => JSON.parse(sessionStorage.getItem(this.#tabKey)));
  }

  set current(key) {
    writeTo("sessionStorage", this.#tabKey, key);
  }

  /** Every `{key, record}`, from the latest. */
  list() {
    const keys = [...new Set([...this.#held.keys(), ...keysOf("localStorage")])].sort().reverse();
    return keys.map((key) => ({ key, record: this.read(key) })).filter(({ record }) => record);
  }

  /** The keys of the records that closing this tab would lose. */
  unstored() {
    return [...this.#held].filter(([, record]) => !record.downloaded).map(([key]) => key);
  }

  read(key) {
    return this.#held.get(key) ?? readFrom("localStorage", key);
  }

  /** Store a record and return its key, which is new if another tab has stored other trials. */
  write(key, record) {
    const stored = readFrom("localStorage", key);
    const own = stored && !record.log.startsWith(stored.log) ? newKey() : key;
    if (this.current === key) this.current = own;
    this.#release(key);
    if (!writeTo("localStorage", own, record)) {
      this.#held.set(own, record);
      writeTo("sessionStorage", own, record);
    }
    return own;
  }

  remove(key) {
    this.#release(key);
    attempt(() => localStorage.removeItem(key));
  }

  #release(key) {
    if (this.#held.delete(key)) attempt(() => sessionStorage.removeItem(key));
  }
}
