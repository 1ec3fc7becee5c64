// A trained policy, as in live/policy.py and live/network_policy.py. It keeps no state of its own.

import { SessionError } from "./errors.js";
import { Estimator } from "./estimator.js";
import { Weights, add, argmax } from "./layers.js";
import { makeNetwork } from "./networks.js";
import { clip } from "./numbers.js";
import { OutcomeSpace } from "./outcomes.js";
import { nearestAllowed, ranksOf } from "./repeats.js";
import { Scales } from "./scales.js";
import { DesignSpace } from "./space.js";
import { product, whole } from "./values.js";

export class Policy {
  #network;
  #scales;
  #estimator;
  #mostTrials;
  #isPrepared = false;

  /** `header` and `packed` are the contents of a policy file. */
  constructor({ header, packed, digest, limits }) {
    const { estimator } = header;
    this.digest = digest;
    this.trials = header.trials;
    this.space = new DesignSpace(header.design);
    this.outcomeSpace = new OutcomeSpace(header.outcome);
    /** The names of the parameters that `estimate` covers. */
    this.estimated = estimator?.parameters.map(({ name }) => name) ?? [];
    this.#mostTrials = limits.trials;
    this.#scales = new Scales(header.scales);
    this.#network = makeNetwork(header.network, new Weights(header.weights, packed, "weights"));
    this.#estimator =
      estimator && new Estimator(estimator, new Weights(estimator.weights, packed, "estimator"));
  }

  /** The checked length of an experiment: the policy's own unless `trials` is given. */
  horizon(trials) {
    const length = whole("trials", trials ?? this.trials, this.#mostTrials);
    this.space.requireRoom(length);
    return length;
  }

  /** Rehearse a trial, so that the browser compiles the code now and not during the first. */
  prepare() {
    if (this.#isPrepared) return;
    this.#isPrepared = true;
    const { low, high, shape } = this.outcomeSpace;
    const [first, outcome] = [this.start(1), Array(product(shape)).fill(clip(0, low, high))];
    const second = this.observe(first, this.propose(first), outcome);
    if (this.#estimator) this.estimate(second).interval();
  }

  start(trials) {
    const [memory, tally] = [this.#network.start(), this.#estimator?.start()];
    return { trials, trial: 0, shown: [], memory, tally };
  }

  propose({ trials, shown, memory }) {
    const { space } = this;
    const logits = space.unordered.map((_, field) => this.#network.rank(memory, field));
    const picks = logits.map(argmax);
    const point = this.#network.place(memory, picks);
    const design = space.design(this.#scales.coordinates(point), picks);
    return space.maxRepeats ? nearestAllowed(space, design, logits, shown, trials) : design;
  }

  observe({ trials, trial, shown, memory, tally }, design, outcome) {
    const { space } = this;
    const point = this.#scales.point(space.coordinates(design));
    const read = [point, space.picks(design), this.#scales.features(this.outcomeSpace, outcome)];
    return {
      trials,
      trial: trial + 1,
      shown: space.maxRepeats ? [...shown, ranksOf(space, design)] : shown,
      memory: this.#network.observe(memory, ...read, Math.min((2 * trial) / this.trials - 1, 1)),
      tally: tally && add(tally, this.#estimator.encode(...read)),
    };
  }

  estimate({ trial, memory, tally }) {
    if (!this.#estimator) {
      throw new SessionError(
        "This policy makes no estimates of its own. Save session.log, and run lindley fit on it.",
      );
    }
    return this.#estimator.estimate(this.#network.summary(memory), tally, trial, this.trials);
  }
}
