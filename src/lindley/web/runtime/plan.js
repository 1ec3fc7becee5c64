// A session's plan, as in live/plan.py: all that is fixed before its first trial.

import { LindleyError, LogError, SettingError, quoted } from "./errors.js";
import { FORMAT, VERSION, now } from "./log.js";
import { sha256 } from "./sha256.js";
import { Stop } from "./stopping.js";
import { isObject, same, whole } from "./values.js";

const CURE = "For a new experiment, start a session without it.";

/** The policy and length of each condition. A plain session has one condition, named null. */
export class Plan {
  /** `trials` gives a condition's length from its name. */
  constructor(policies, { trials, seed, participant, stop }, limits) {
    this.policies = policies;
    this.trials = new Map([...policies].map(([name, p]) => [name, p.horizon(trials(name))]));
    this.seed = whole("seed", seed, limits.seed, 0);
    this.participant = Number.isInteger(participant) ? String(participant) : (participant ?? null);
    if (this.participant !== null && typeof this.participant !== "string") {
      throw new SettingError(`participant must be text, not ${quoted(participant)}.`);
    }
    this.stop = (stop ?? null) === null ? null : new Stop(stop, limits.trials);
    policies.forEach((policy, name) => this.stop?.requireFit(policy, this.trials.get(name)));
  }

  /** A new plan. Settings that are left out are those of the export. */
  static make(policies, given, { limits, settings }) {
    const chosen = {
      trials: () => given.trials ?? settings.trials,
      seed: given.seed ?? Math.floor(Math.random() * (limits.seed + 1)),
      participant: given.participant,
      stop: given.stop === undefined ? readStop(settings.stop) : given.stop,
    };
    return new Plan(policies, chosen, limits);
  }

  /** The plan in a log's header. Throws unless the policies and the settings given agree. */
  static resume(header, policies, given, { limits }) {
    const logged = new Map(header.conditions.map((condition) => [condition.name, condition]));
    const names = [...logged.keys()];
    if (logged.size !== policies.size || !names.every((name) => policies.has(name))) {
      throw new LogError(`The log has ${listed(logged)}, not ${listed(policies)}. ${CURE}`);
    }
    if (names.some((name) => policies.get(name).digest !== logged.get(name).policy)) {
      throw new LogError(`The log belongs to another policy. ${CURE}`);
    }
    const past = {
      trials: (name) => logged.get(name).trials,
      seed: header.seed ?? 0,
      participant: header.participant,
      stop: readStop(header.stop),
    };
    let plan;
    try {
      plan = new Plan(policies, past, limits);
    } catch (error) {
      if (!(error instanceof LindleyError)) throw error;
      throw new LogError(`The log is damaged, in its header: ${error.message}`);
    }
    for (const [name, value] of Object.entries(given)) {
      if ((value ?? null) === null) continue;
      const change = name === "trials" ? { trials: () => value } : { [name]: value };
      const wanted = new Plan(policies, { ...past, ...change }, limits);
      const [before, after] = [plan.#setting(name), wanted.#setting(name)];
      if (!same(before, after)) {
        throw new LogError(
          `The log was started with ${name} ${quoted(before)}, not ${quoted(after)}. ${CURE}`,
        );
      }
    }
    return plan;
  }

  /** Conditions take their nth trials in the order of these lots. */
  lot(condition, trial) {
    return sha256(`${this.seed} ${trial} ${condition}`.replace(/\p{Surrogate}/gu, "?"));
  }

  header(writer) {
    return {
      format: FORMAT,
      version: VERSION,
      participant: this.participant,
      conditions: [...this.policies].map(([name, { digest }]) => ({
        name,
        policy: digest,
        trials: this.trials.get(name),
      })),
      seed: this.seed,
      stop: this.stop && { sd: this.stop.sd, least_trials: this.stop.leastTrials },
      writer,
      started_at: now(),
    };
  }

  #setting(name) {
    if (name !== "trials") return this[name];
    const lengths = [...new Set(this.trials.values())];
    return lengths.length > 1 ? lengths : lengths[0];
  }
}

/** Each condition's policy, from a list of names that share one, or from policies by name. */
export function policiesOf(conditions, own, limits) {
  if ((conditions ?? null) === null) return new Map([[null, own]]);
  const pairs = Array.isArray(conditions)
    ? conditions.map((name) => [name, own])
    : Object.entries(isObject(conditions) ? conditions : {});
  const policies = new Map(pairs);
  const isSound = ([name, policy]) => typeof name === "string" && name && policy?.propose;
  if (!pairs.length || policies.size < pairs.length || !pairs.every(isSound)) {
    throw new SettingError(
      'conditions must be distinct names, such as ["left", "right"], or exported policies by ' +
        `name, such as {left: a.policy, right: b.policy}, not ${quoted(conditions)}.`,
    );
  }
  whole("The number of conditions", policies.size, limits.conditions);
  return policies;
}

const readStop = (entry) => (entry ? { sd: entry.sd, leastTrials: entry.least_trials } : null);

function listed(conditions) {
  return conditions.has(null)
    ? "no conditions"
    : `the conditions ${quoted([...conditions.keys()])}`;
}
