// A session, as in live/session.py: one participant's experiment, run trial by trial.

import { LogError, SessionError, SettingError, quoted } from "./errors.js";
import { History } from "./history.js";
import { encode, event, noteEvent, parse, undoEvent } from "./log.js";
import { Plan, policiesOf } from "./plan.js";
import { pack, unpack } from "./state.js";
import { csv, records, tabulate } from "./table.js";
import { isList, isObject, options, plain } from "./values.js";

const SETTINGS = ["participant", "trials", "stop", "seed", "conditions", "log", "state", "save"];
const DETAILS = ["shown", "extra", "condition"];

/** Ask a policy for designs and tell it the outcomes. A call that throws changes nothing. */
export class BaseSession {
  #plan;
  #histories;
  #next;
  #log;
  #save;

  /**
   * @param exported The policy, settings and limits of an export.
   * @param [settings.participant] Who takes part, for the log and the table.
   * @param [settings.trials] The length of each condition.
   * @param [settings.stop] A rule such as `{sd: {threshold: 0.5}, leastTrials: 10}`, or null.
   * @param [settings.conditions] Names to interleave, or policies by name.
   * @param [settings.seed] Fixes the order of conditions.
   * @param [settings.log] An earlier `log` to resume. It gives the settings that are left out.
   * @param [settings.state] An earlier `state` to resume, in place of a log.
   * @param [settings.save] Gets the whole log before each change, and may throw to refuse it.
   */
  constructor(exported, settings = {}) {
    const { conditions, log, state, save, ...given } = options(settings, SETTINGS, "Session");
    if (log && state) throw new SettingError("Resume from a log or from a state, not from both.");
    if (save && typeof save !== "function") {
      throw new SettingError(`save must be a function that takes the log, not ${quoted(save)}.`);
    }
    const policies = policiesOf(conditions, exported.policy, exported.limits);
    const resume = (header) => Plan.resume(header, policies, given, exported);
    const text = state ? unpack(state, resume) : log;
    if (text?.length > exported.limits.log) {
      throw new LogError(`The log passes the limit, ${exported.limits.log / 2 ** 20} MiB.`);
    }
    const past = text ? parse(text) : null;
    const plan = past ? resume(past.header) : Plan.make(policies, given, exported);
    [this.#plan, this.#save, this.#log] = [plan, save, past?.text ?? ""];
    this.#histories = new Map([...policies.keys()].map((name) => [name, new History(plan, name)]));
    this.participant = plan.participant;
    this.seed = plan.seed;
    this.trials = [...plan.trials.values()].reduce((a, b) => a + b);
    /** Every trial so far, whether it counts or not. */
    this.rows = past?.rows ?? [];
    this.#replay();
    this.#moveOn();
    if (!past) this.#append(plan.header(exported.writer));
  }

  get done() {
    return this.#next.done;
  }

  /** How many trials count so far, in all conditions. */
  get count() {
    return [...this.#histories.values()].reduce((sum, history) => sum + history.count, 0);
  }

  /** The condition of the next trial. */
  get condition() {
    return this.done ? null : this.#next.condition;
  }

  /** Each condition's `designs`, `outcomes`, `estimate()`, `done` and `stopReason`. */
  get conditions() {
    return Object.fromEntries([...this.#histories].filter(([name]) => name !== null));
  }

  /** The designs of the trials that count, as they were shown. */
  get designs() {
    return this.#only("designs").designs;
  }

  /** The outcomes of the trials that count. */
  get outcomes() {
    return this.#only("outcomes").outcomes;
  }

  /** Why the stopping rule ended the session, if it did. */
  get stopReason() {
    return this.#only("stopReason").stopReason;
  }

  /** The text of the log, which `lindley fit` reads and either language resumes. */
  get log() {
    return this.#log;
  }

  /** The log, packed for a survey platform to carry between pages. */
  get state() {
    return pack(this.#log, this.#plan);
  }

  /** The policy's own estimate of the parameters, from the trials so far. */
  estimate() {
    return this.#only("estimate()").estimate();
  }

  /** The next design, in plain values. It stays the same until `tell`. */
  ask() {
    return this.#running().ask();
  }

  /**
   * Record a trial's outcome.
   *
   * @param [details.shown] The fields that differed from the design asked for. They are used as
   *   given, even off the grid. With every field given, no `ask` need come first.
   * @param [details.extra] More columns for the log and the table, such as `{rt: 0.43}`.
   * @param [details.condition] The trial's condition, if it is not `session.condition`.
   */
  tell(outcome, details = {}) {
    const { shown, extra, condition } = options(details, DETAILS, "tell");
    const history = this.#running(condition);
    const [trial, design] = history.draft(shown, columns(extra));
    const state = history.conclude(trial, design, outcome);
    this.#append(event(trial));
    history.add(trial, state);
    this.rows.push(trial);
    this.#moveOn();
  }

  /** Record a void trial, such as a timeout. It does not count, and its design comes again. */
  discard(details = {}) {
    const { shown, extra, condition } = options(details, DETAILS, "discard");
    const [trial] = this.#running(condition).draft(shown, columns(extra));
    trial.status = "discarded";
    this.#append(event(trial));
    this.rows.push(trial);
  }

  /** Go back to just before the last `tell` that counts. The log keeps both. */
  undo() {
    const trial = this.rows.findLast((row) => row.status === "counted");
    if (!trial) throw new SessionError("There is no trial to undo.");
    this.#append(undoEvent(trial));
    this.#histories.get(trial.condition).takeBack();
    this.#moveOn();
  }

  /** Add columns to the trial that was last told or discarded. */
  note(extra) {
    const trial = this.rows.at(-1);
    if (!trial) throw new SessionError("There is no trial to add to. Pass {extra} to tell().");
    const added = columns(extra);
    this.#append(noteEvent(added));
    trial.extra = { ...trial.extra, ...added };
  }

  /** One object for each trial that counts or, with `{everything: true}`, for all trials. */
  table(choice = {}) {
    return plain(records(this.#table(choice, "table")));
  }

  /** The table as the text of a CSV file. */
  csv(choice = {}) {
    return csv(this.#table(choice, "csv"));
  }

  #table(choice, call) {
    const { everything } = options(choice, ["everything"], call);
    const rows = this.rows.filter((row) => everything || row.status === "counted");
    return tabulate(rows, this.participant);
  }

  #append(entry) {
    const log = this.#log + encode(entry);
    try {
      this.#save?.call(undefined, log);
    } catch (cause) {
      const why = String(cause?.message ?? cause).replace(/\.$/, "");
      throw new LogError(`Cannot save the log: ${why}. Nothing was recorded.`, { cause });
    }
    this.#log = log;
  }

  #replay() {
    for (const trial of this.rows.filter((row) => row.status === "counted")) {
      try {
        this.#histories.get(trial.condition).replay(trial);
      } catch (error) {
        if (error.name !== "SessionError") throw error; // another export has classes of its own
        throw new LogError(
          `The log does not suit its policy, at line ${trial.line}: ${error.message}`,
        );
      }
    }
  }

  /** Find whose turn it is: conditions run in rounds, each shuffled by the seed. */
  #moveOn() {
    const all = [...this.#histories.values()];
    const running = all.filter((history) => !history.done);
    const round = Math.min(...running.map((history) => history.count));
    const due = running.filter((history) => history.count === round);
    const lots = due.length > 1 ? due.map((h) => this.#plan.lot(h.condition, round + 1)) : [""];
    this.#next = due[lots.indexOf([...lots].sort()[0])] ?? all[0];
  }

  #running(condition = null) {
    const history = condition === null ? this.#next : this.#histories.get(condition);
    if (!history) {
      const names = quoted(Object.keys(this.conditions));
      throw new SessionError(`The conditions are ${names}, not ${quoted(condition)}.`);
    }
    history.requireRunning();
    return history;
  }

  #only(wanted) {
    const [[name, history]] = this.#histories;
    if (name === null) return history;
    throw new SessionError(
      `Each condition has a history of its own. Use session.conditions[${quoted(name)}].${wanted}.`,
    );
  }
}

/** Extra columns as JSON holds them: NaN and infinity become null, and other objects text. */
function columns(extra) {
  if ((extra ?? null) === null) return {};
  if (!isObject(extra)) {
    throw new SessionError(`extra must be an object, such as {rt: 0.43}, not ${quoted(extra)}.`);
  }
  const held = (_, x) => {
    if (ArrayBuffer.isView(x)) return [...x];
    const isHeld = ["number", "boolean"].includes(typeof x) || isList(x) || isObject(x);
    return isHeld ? x : (x?.toString() ?? null);
  };
  try {
    return JSON.parse(JSON.stringify(extra, held));
  } catch (error) {
    throw new SessionError(`extra cannot be recorded: ${error.message.split("\n")[0]}.`);
  }
}
