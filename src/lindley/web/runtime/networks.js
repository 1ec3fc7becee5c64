// Each network's forward step, as in live/networks/. A memory is never changed, only replaced.

import { add, argmax, concatenate, dot, relu, sigmoid, softmax, softplus } from "./layers.js";

const DEEPEST_ZOOM = 6; // in log length
const [FINE, APART] = [0.08, 10];

const logChance = (chance) => Math.log(Math.max(chance, 1e-6));
const square = (a, b) => a.reduce((sum, x, d) => sum + (x - b[d]) ** 2, 0);
const best = (offers) => argmax(offers.map((offer) => offer.logit));

/** How anchors see a point, from its offsets: direction, distance and zoom. */
function view(offset, logScales) {
  const count = logScales.length;
  const relative = offset.map((x, i) => x * Math.exp(-logScales[i % count]));
  const spread = new Float32Array(count).fill(1);
  relative.forEach((x, i) => (spread[i % count] += x * x));
  return concatenate(
    relative.map((x, i) => x / Math.sqrt(spread[i % count])),
    spread.map((x) => 0.5 * Math.log(x)),
    logScales.map((x) => 0.5 * x),
  );
}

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

  offers({ summary, anchors, logScales, trial }, picks) {
    const [weights, { heads, wide, anchors: count }] = [this.weights, this.sizes];
    const all = weights.layers("place", concatenate(summary, ...weights.embed(picks)));
    const size = all.length / heads;
    return Array.from({ length: heads }, (_, head) => {
      const out = all.subarray(size * head, size * (head + 1));
      const steps = add(out.subarray(count, -1), weights.row("itinerary", trial));
      const choice = softmax(out.subarray(0, count).map((x) => 3 * x));
      if (head < wide) choice.fill(0);
      const scale = Math.exp(dot(choice, logScales));
      const point = steps.map((step, d) => dot(choice, anchors, d * count) + scale * step);
      return { point, scale, logit: 3 * out.at(-1) };
    });
  }

  place(memory, picks) {
    const offers = this.offers(memory, picks);
    return offers[best(offers)].point;
  }

  observe({ summary, anchors, logScales, trial }, point, picks, outcome, clock) {
    const [weights, { width, anchors: count }] = [this.weights, this.sizes];
    const offset = anchors.map((x, i) => point[Math.floor(i / count)] - x);
    const seen = view(offset, logScales);
    const product = point.map((x) => x * outcome[0]);
    const inputs = [point, ...weights.embed(picks), outcome, [clock], seen, product];
    const out = weights.residualLayers("update", concatenate(summary, ...inputs));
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

/** Anchors, and a bookmark: an offer that was left, with the memory that made it. */
class Bookmarked extends Anchored {
  start() {
    const memory = super.start();
    const point = new Float32Array(this.weights.get("anchors").shape[0]);
    return [memory, { memory, point, scale: 1, promise: 0 }];
  }

  rank([present], field) {
    return super.rank(present, field);
  }

  offers([present, mark], picks) {
    return this.#prospects(present, mark, picks)[0];
  }

  observe([present, mark], point, picks, outcome, clock) {
    const [offers, here] = this.#prospects(present, mark, picks);
    const meant = best(offers);
    const back = meant === this.sizes.heads && !apart(point, mark);
    const worth = here.scale < FINE && (here.scale < mark.scale || !apart(here.point, mark));
    const leaving = meant < this.sizes.wide && apart(point, here) && worth;
    if (leaving) {
      const anchors = present.anchors.map((_, i) => point[Math.floor(i / this.sizes.anchors)]);
      present = { ...present, anchors, logScales: new Float32Array(this.sizes.anchors) };
    }
    if (back) present = { ...mark.memory, trial: present.trial };
    if (back || leaving) mark = here;
    const seen = view(point.map((x, d) => x - mark.point[d]), [Math.log(mark.scale)]);
    return [super.observe(present, point, picks, concatenate(outcome, seen), clock), mark];
  }

  summary([present, mark]) {
    return concatenate(super.summary(present), mark.point, [0.5 * Math.log(mark.scale)]);
  }

  #prospects(present, mark, picks) {
    const offers = super.offers(present, picks);
    const [unrest, promise] = this.weights.layers("return", present.summary).map((x) => 3 * x);
    const here = { ...offers.at(-1), memory: present, promise };
    const ready = here.scale < FINE && mark.scale < FINE && apart(here.point, mark);
    return [ready ? [...offers, { ...mark, logit: unrest + mark.promise }] : offers, here];
  }
}

const apart = (point, mark) => square(point, mark.point) > (APART * mark.scale) ** 2;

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
    const [landmark, away] = this.#nearest("points", point);
    const row = landmark * this.sizes.outcomes + this.#nearest("outcomes", outcome)[0];
    const chances = this.weights.get("chances").data.subarray(row * memory.length);
    const doubt = 1 + away * Math.abs(this.weights.get("fading").data[landmark]);
    return memory.map((x, i) => x + logChance(chances[i]) / doubt);
  }

  summary(memory) {
    return softmax(memory).map((x) => 4 * Math.sqrt(x));
  }

  #nearest(name, vector) {
    const length = this.weights.get(name).shape[0];
    const squares = Array.from({ length }, (_, i) => square(this.weights.row(name, i), vector));
    const least = Math.min(...squares);
    return [squares.indexOf(least), least];
  }
}

const KINDS = { Anchored, Bookmarked, Fixed, Pooled, Tabled };

export const makeNetwork = (entry, weights) => new KINDS[entry.kind](entry, weights);
