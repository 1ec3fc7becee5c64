// A rule that ends an experiment early, as in live/stopping.py.

import { SettingError, quoted } from "./errors.js";
import { general } from "./numbers.js";
import { isObject, options, whole } from "./values.js";

/** Stop once every named parameter's sd is at most its limit, and never before `leastTrials`. */
export class Stop {
  constructor(rule, mostTrials) {
    const { sd, leastTrials } = options(rule, ["sd", "leastTrials"], "stop");
    const limits = isObject(sd) ? Object.values(sd) : [];
    if (!limits.length || !limits.every((x) => Number.isFinite(x) && x > 0)) {
      throw new SettingError(
        "sd must give a positive limit for each parameter, such as {threshold: 0.5}, " +
          `not ${quoted(sd)}.`,
      );
    }
    this.sd = { ...sd };
    this.leastTrials = whole("leastTrials", leastTrials, mostTrials);
  }

  /** Throw if the rule could never end this experiment. */
  requireFit({ estimated }, trials) {
    if (!estimated.length) {
      throw new SettingError("This policy makes no estimates, so it can take no stopping rule.");
    }
    const unknown = Object.keys(this.sd).find((name) => !estimated.includes(name));
    if (unknown !== undefined) {
      throw new SettingError(
        `The rule names ${quoted(unknown)}, but the policy estimates ${quoted(estimated)}.`,
      );
    }
    if (this.leastTrials > trials) {
      throw new SettingError(
        `leastTrials is ${this.leastTrials}, but the experiment has ${trials} trials.`,
      );
    }
  }

  /** Why to stop now, or null if the rule is not met. */
  reason(policy, state) {
    if (state.trial < this.leastTrials) return null;
    const { sd } = policy.estimate(state);
    const widest = (name) => Math.max(...[sd[name]].flat(Infinity));
    const limits = Object.entries(this.sd);
    if (!limits.every(([name, limit]) => widest(name) <= limit)) return null;
    const clause = ([name, limit]) =>
      `the sd of ${name} is ${general(widest(name), 3)}, within the limit of ${general(limit, 6)}`;
    return limits.map(clause).join(" and ");
  }
}
