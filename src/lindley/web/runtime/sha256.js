// SHA-256 (FIPS 180-4). The browser's own is asynchronous, and missing from pages served by HTTP.

import { range } from "./values.js";

const PRIMES = range(312).filter((n) => n > 1 && range(n).every((d) => d < 2 || n % d));
const fraction = (x) => ((x % 1) * 2 ** 32) | 0;
const FIRST = PRIMES.slice(0, 8).map((prime) => fraction(Math.sqrt(prime)));
const CONSTANTS = PRIMES.map((prime) => fraction(Math.cbrt(prime)));

const turn = (x, bits) => (x >>> bits) | (x << (32 - bits));

/** The digest of some text's UTF-8, in hexadecimal. */
export function sha256(text) {
  const bytes = new TextEncoder().encode(text);
  const padded = new Uint8Array(64 * Math.ceil((bytes.length + 9) / 64));
  const view = new DataView(padded.buffer);
  padded.set(bytes);
  padded[bytes.length] = 0x80;
  view.setBigUint64(padded.length - 8, BigInt(8 * bytes.length));
  let hash = FIRST;
  for (let start = 0; start < padded.length; start += 64) {
    const block = range(16).map((i) => view.getInt32(start + 4 * i));
    hash = compress(hash, block);
  }
  return hash.map((word) => (word >>> 0).toString(16).padStart(8, "0")).join("");
}

function compress(hash, words) {
  for (let i = 16; i < 64; i++) {
    const [x, y] = [words[i - 15], words[i - 2]];
    const mixed = (turn(x, 7) ^ turn(x, 18) ^ (x >>> 3)) + (turn(y, 17) ^ turn(y, 19) ^ (y >>> 10));
    words.push((words[i - 16] + words[i - 7] + mixed) | 0);
  }
  const last = words.reduce(([a, b, c, d, e, f, g, h], word, i) => {
    const choice = (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + ((e & f) ^ (~e & g));
    const majority = (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    const sum = h + choice + CONSTANTS[i] + word;
    return [(sum + majority) | 0, a, b, c, (d + sum) | 0, e, f, g];
  }, hash);
  return hash.map((word, i) => (word + last[i]) | 0);
}
