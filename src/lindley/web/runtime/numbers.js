// Rounding and printing as Python does them. JavaScript's own rounding takes halves upwards.

export const clip = (x, low, high) => Math.min(Math.max(x, low), high);

const exponent = (x) => Number(x.toExponential().split("e")[1]);

/** The nearest whole number, or the even one of two. */
export function round(x) {
  const nearest = Math.round(x);
  return (nearest - x === 0.5 && nearest % 2 ? nearest - 1 : nearest) + 0; // -0 + 0 is 0
}

/** Text with a fixed number of decimals. */
export function fixed(x, decimals) {
  if (Math.abs(x) >= 1e21) return `${BigInt(x)}${(0).toFixed(decimals).slice(1)}`;
  const text = x.toFixed(decimals);
  const isTie = Math.abs(x * 2 ** (decimals + 1)) % 2 === 1;
  return isTie && text.at(-1) % 2 ? x.toFixed(decimals + 1).replace(/\.?5$/, "") : text;
}

export function roundTo(x, decimals) {
  if (decimals < 0) return Number(`${round(x / 10 ** -decimals)}e${-decimals}`);
  return decimals < 100 ? Number(fixed(x, decimals)) + 0 : x;
}

/** Rounded in the place that would leave `size` with so many digits. */
export const significant = (x, digits, size = x) => roundTo(x, digits - 1 - exponent(size));

/** How many decimals it takes to write a number. */
export function decimalsOf(x) {
  const digits = x.toExponential().split("e")[0].replace(/\D/g, "");
  return Math.max(digits.length - 1 - exponent(x), 0);
}

/** The shortest text for a number, or that for its first few digits. */
export function general(x, digits) {
  const value = digits ? significant(x, digits) : x;
  if (-4 <= exponent(value) && exponent(value) < (digits ?? 16)) return String(value);
  return value.toExponential().replace(/\b\d$/, "0$&");
}

/** The line through some points, which is level beyond their ends. `xs` must rise. */
export function interpolate(x, xs, ys) {
  let [low, high] = [0, xs.length - 1];
  if (x <= xs[low]) return ys[low];
  if (x >= xs[high]) return ys[high];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (xs[middle] <= x) low = middle;
    else high = middle;
  }
  return ((ys[high] - ys[low]) / (xs[high] - xs[low])) * (x - xs[low]) + ys[low];
}
