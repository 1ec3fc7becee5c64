// Each network's forward step, as in live/networks/. A memory is never changed, only replaced.

import { add, argmax, concatenate, dot, relu, sigmoid, softmax, softplus } from "./layers.js";

const DEEPEST_ZOOM = 6; // in log length

const logChance = (chance) => Math.log(Math.max(chance, 1e-6));

class Network {
  constructor(sizes, weights) {
    this.sizes = sizes;
    this.weights = weights;
  }
}

/** A gated memory, and anchors. Anchor `a` has coordinate `d` at `anchors[d * count + a]`. */
class Anchored extends Network {
  start() {
    return {
      summary: new Float32Array(this.sizes.width),
      anchors: this.weights.get("anchors").data,
      logScales: new Float32Array(this.sizes.anchors),
      trial: 0,
    };
  }

  rank({ summary }, field) {
    const query = this.weights.layers(`rank.${field}`, summary);
    const { shape, data } = this.weights.get(`options.${field}`);
    return new Float32Array(shape[0]).map((_, option) => dot(query, data, option * shape[1]));
  }

  place({ summary, anchors, logScales, trial }, picks) {
    const [weights, count] = [this.weights, this.sizes.anchors];
    const offers = weights.layers("place", concatenate(summary, ...weights.embed(picks)));
    const size = offers.length / this.sizes.heads;
    const logits = offers.filter((_, i) => i % size === size - 1);
    const head = logits.indexOf(Math.max(...logits));
    const out = offers.subarray(size * head, size * (head + 1) - 1);
    const steps = add(out.subarray(count), weights.row("itinerary", trial));
    if (head < this.sizes.wide) return steps;
    const choice = softmax(out.subarray(0, count).map((x) => 3 * x));
    const scale = Math.exp(dot(choice, logScales));
    return steps.map((step, d) => dot(choice, anchors, d * count) + scale * step);
  }

  observe({ summary, anchors, logScales, trial }, point, picks, outcome, clock) {
    const [weights, { width, anchors: count }] = [this.weights, this.sizes];
    const offset = anchors.map((x, i) => point[Math.floor(i / count)] - x);
    const relative = offset.map((x, i) => x * Math.exp(-logScales[i % count]));
    const spread = new Float32Array(count).fill(1);
    relative.forEach((x, i) => (spread[i % count] += x * x));
    const views = [
      relative.map((x, i) => x / Math.sqrt(spread[i % count])),
      spread.map((x) => 0.5 * Math.log(x)),
      logScales.map((x) => 0.5 * x),
    ];
    const inputs = concatenate(summary, point, ...weights.embed(picks), outcome, [clock], ...views);
    const out = weights.residualLayers("update", inputs);
    const gates = out.subarray(width).map((x) => sigmoid(x - 1));
    const [move, rescale, depth] = [0, 1, 2].map((i) => gates.subarray(width + i * count));
    return {
      summary: summary.map((x, i) => x + gates[i] * (Math.tanh(out[i]) - x)),
      anchors: anchors.map((x, i) => x + move[i % count] * offset[i]),
      logScales: logScales.map((x, a) => x - rescale[a] * (DEEPEST_ZOOM * depth[a] ** 2 + x)),
      trial: (trial + 1) % weights.get("itinerary").shape[0],
    };
  }

  summary({ summary, anchors, logScales }) {
    const zooms = logScales.map((x) => 0.5 * x);
    return concatenate(summary, anchors, zooms);
  }
}

/** One trained design for each trial. The memory is the trial's number. */
class Fixed extends Network {
  start() {
    return 0;
  }

  rank(memory, field) {
    return this.weights.row(`logits.${field}`, memory);
  }

  place(memory) {
    return this.weights.row("points", memory);
  }

  observe(memory) {
    return (memory + 1) % this.weights.get("points").shape[0];
  }

  summary() {
    return [];
  }
}

/** The network of Foster et al. (2021). The memory is the sum of the trials' encodings. */
class Pooled extends Network {
  start() {
    return new Float32Array(this.sizes.encoding);
  }

  place(memory) {
    return this.#layers("emit", memory);
  }

  observe(memory, point, picks, outcome) {
    const { two_heads: twoHeads, encoding } = this.sizes;
    const out = this.#layers("encode", twoHeads ? point : concatenate(point, outcome));
    return add(memory, twoHeads && outcome[0] > 0 ? out.subarray(encoding) : out);
  }

  summary(memory) {
    return memory.map(Math.asinh);
  }

  #layers(name, x) {
    return this.weights.layers(name, x, this.sizes.softplus ? softplus : relu);
  }
}

/** A table of the model's chances. The memory is the log weight of each hypothesis. */
class Tabled extends Network {
  start() {
    return new Float32Array(this.sizes.hypotheses);
  }

  place(memory) {
    const [weights, belief, count] = [this.weights, softmax(memory), this.sizes.outcomes];
    const [chances, entropies] = ["chances", "entropies"].map((name) => weights.get(name).data);
    const gains = new Float32Array(this.sizes.landmarks).map((_, landmark) => {
      let gain = -dot(belief, entropies, landmark * belief.length);
      for (let outcome = 0; outcome < count; outcome++) {
        const chance = dot(belief, chances, (landmark * count + outcome) * belief.length);
        gain -= chance * logChance(chance);
      }
      return gain;
    });
    return weights.row("points", argmax(gains));
  }

  observe(memory, point, picks, outcome) {
    const [landmark, square] = this.#nearest("points", point);
    const row = landmark * this.sizes.outcomes + this.#nearest("outcomes", outcome)[0];
    const chances = this.weights.get("chances").data.subarray(row * memory.length);
    const doubt = 1 + square * Math.abs(this.weights.get("fading").data[landmark]);
    return memory.map((x, i) => x + logChance(chances[i]) / doubt);
  }

  summary(memory) {
    return softmax(memory).map((x) => 4 * Math.sqrt(x));
  }

  #nearest(name, vector) {
    const squares = Array.from({ length: this.weights.get(name).shape[0] }, (_, i) =>
      this.weights.row(name, i).reduce((sum, x, d) => sum + (x - vector[d]) ** 2, 0),
    );
    const least = Math.min(...squares);
    return [squares.indexOf(least), least];
  }
}

const KINDS = { Anchored, Fixed, Pooled, Tabled };

export const makeNetwork = (entry, weights) => new KINDS[entry.kind](entry, weights);
