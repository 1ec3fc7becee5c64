// Weights, and the layers that networks share. Vectors are Float32Arrays, as NumPy's are float32.

export const relu = (x) => Math.max(x, 0);
export const sigmoid = (x) => 0.5 + 0.5 * Math.tanh(0.5 * x);
export const softplus = (x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x)));
export const swish = (x) => x * sigmoid(x);

export const add = (a, b) => a.map((x, i) => x + b[i]);
export const argmax = (xs) => xs.reduce((best, x, i) => (x > xs[best] ? i : best), 0);

export function dot(a, b, start = 0) {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[start + i];
  return sum;
}

export function softmax(xs) {
  const most = Math.max(...xs);
  const powers = xs.map((x) => Math.exp(x - most));
  const sum = powers.reduce((a, b) => a + b);
  return powers.map((x) => x / sum);
}

export function concatenate(...parts) {
  const whole = new Float32Array(parts.reduce((size, part) => size + part.length, 0));
  parts.reduce((start, part) => (whole.set(part, start), start + part.length), 0);
  return whole;
}

/** One folder of a policy's arrays. `packed` holds each as little-endian float32, in base 64. */
export class Weights {
  #arrays = new Map();

  constructor(shapes, packed, folder) {
    for (const [name, shape] of Object.entries(shapes)) {
      const text = atob(packed[`${folder}/${name}`]);
      const bytes = new Uint8Array(text.length);
      for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
      this.#arrays.set(name, { shape, data: new Float32Array(bytes.buffer) });
    }
  }

  get(name) {
    return this.#arrays.get(name);
  }

  row(name, index) {
    const { shape, data } = this.get(name);
    return data.subarray(index * shape[1], (index + 1) * shape[1]);
  }

  embed(picks) {
    return picks.map((pick, field) => this.row(`options.${field}`, pick));
  }

  /** Run a stack of layers. The last has no activation. */
  layers(name, x, activation = relu) {
    return this.#stack(name).reduce((x, layer, i) => affine(i ? x.map(activation) : x, layer), x);
  }

  /** Run a stack whose inner layers add to their input. The last gets a normalised one. */
  residualLayers(name, x) {
    const [first, ...inner] = this.#stack(name);
    const last = inner.pop();
    x = affine(x, first);
    for (const layer of inner) x = add(x, affine(x.map(swish), layer));
    x = x.map(swish);
    const size = Math.sqrt(dot(x, x) / x.length + 1e-3);
    x = x.map((value) => value / size);
    return affine(x, last);
  }

  #stack(name) {
    const stack = [];
    for (let i = 0; this.get(`${name}.${i}.matrix`); i++) {
      stack.push(["matrix", "bias"].map((part) => this.get(`${name}.${i}.${part}`).data));
    }
    return stack;
  }
}

function affine(x, [matrix, bias]) {
  const sums = new Float64Array(bias);
  for (let i = 0, at = 0; i < x.length; i++) {
    const input = x[i];
    for (let j = 0; j < sums.length; j++) sums[j] += input * matrix[at++];
  }
  return new Float32Array(sums);
}
