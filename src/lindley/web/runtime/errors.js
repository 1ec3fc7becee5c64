// The errors that a session throws. Each message names the cause and, if there is one, the cure.

export class LindleyError extends Error {}

/** An option is out of range, or does not suit the policy. */
export class SettingError extends LindleyError {
  name = "SettingError";
}

/** A session was given something that it cannot record. Its state is unchanged. */
export class SessionError extends LindleyError {
  name = "SessionError";
}

/** A log or a state cannot be read or saved. */
export class LogError extends LindleyError {
  name = "LogError";
}

/** Any value, as a message quotes it. */
export function quoted(value) {
  try {
    const text = typeof value === "number" ? undefined : JSON.stringify(value);
    return (text ?? String(value)).slice(0, 80);
  } catch {
    return `this ${typeof value}`;
  }
}
