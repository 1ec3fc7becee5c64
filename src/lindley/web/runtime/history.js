// One condition's history, as in live/history.py: the trials that count, and the state after each.

import { SessionError, quoted } from "./errors.js";
import { now } from "./log.js";
import { isObject, plain, same } from "./values.js";

/** Only `ask`, `add`, `replay` and `takeBack` change anything: they are the session's to call. */
export class History {
  #stop;
  #state;
  #steps = []; // each trial, and what stood before it
  #pending = null;

  constructor(plan, condition) {
    this.condition = condition;
    this.policy = plan.policies.get(condition);
    this.trials = plan.trials.get(condition);
    this.#stop = plan.stop;
    this.policy.prepare();
    this.#state = this.policy.start(this.trials);
  }

  get count() {
    return this.#steps.length;
  }

  get done() {
    return this.count >= this.trials || this.stopReason !== null;
  }

  /** Why the stopping rule ended this history, if it did. */
  get stopReason() {
    return this.#steps.at(-1)?.trial.stopReason ?? null;
  }

  get designs() {
    return this.#steps.map(({ trial }) => plain(trial.design));
  }

  get outcomes() {
    return this.#steps.map(({ trial }) => plain(trial.outcome));
  }

  estimate() {
    return this.policy.estimate(this.#state);
  }

  ask() {
    this.#pending ??= this.policy.propose(this.#state);
    return this.policy.space.toPlain(this.#pending);
  }

  /** The trial that is under way, with no outcome yet, and the floats of its design. */
  draft(shown, extra) {
    const proposed = this.#pending && this.policy.space.toPlain(this.#pending);
    let [design, floats] = [proposed, this.#pending];
    if ((shown ?? null) !== null) {
      if (!isObject(shown)) {
        throw new SessionError(`shown must be an object of design fields, not ${quoted(shown)}.`);
      }
      design = { ...proposed, ...plain(shown) };
      const checked = this.policy.space.fromPlain(design);
      if (!same(design, proposed)) floats = checked; // so that a replay is exact
    }
    if (!design) {
      throw new SessionError("No design is waiting. Call ask() first, or pass {shown: {...}}.");
    }
    const trial = {
      condition: this.condition,
      number: this.count + 1,
      proposed,
      design,
      outcome: null,
      extra,
      recordedAt: now(),
      status: "counted",
      stopReason: null,
    };
    return [trial, floats];
  }

  /** Fill in a draft's outcome, and return the state that follows. */
  conclude(trial, design, outcome) {
    const floats = this.policy.outcomeSpace.fromPlain(outcome);
    const state = this.policy.observe(this.#state, design, floats);
    trial.outcome = this.policy.outcomeSpace.toPlain(floats);
    trial.stopReason = this.#stop?.reason(this.policy, state) ?? null;
    return state;
  }

  add(trial, state) {
    this.#steps.push({ trial, state: this.#state, pending: this.#pending });
    [this.#state, this.#pending] = [state, null];
  }

  /** Add a trial from a log. */
  replay(trial) {
    this.requireRunning();
    this.policy.space.fromPlain(trial.design); // no field may fall back on the proposal
    if (trial.proposed) this.ask();
    this.add(trial, this.conclude(...this.draft(trial.design, {}), trial.outcome));
  }

  takeBack() {
    const { trial, state, pending } = this.#steps.pop();
    [this.#state, this.#pending] = [state, pending];
    trial.status = "undone";
  }

  requireRunning() {
    if (!this.done) return;
    const what = this.condition === null ? "The session" : `Condition ${quoted(this.condition)}`;
    const ended = `${what} has ended, after ${this.count} trials`;
    if (this.stopReason) throw new SessionError(`${ended}: ${this.stopReason}.`);
    throw new SessionError(`${ended}. For a longer one, start with new Session({trials: ...}).`);
  }
}
