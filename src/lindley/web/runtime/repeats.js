// The cap on repeats, as in live/repeats.py: move a design that has been used up to the nearest
// one that has not.

import { clip, round } from "./numbers.js";
import { product, range } from "./values.js";

/** What a design's repeats are counted by: the rank or pick of each counted float. */
export function ranksOf({ counted, columns }, design) {
  return counted.map((i) => (columns[i].ordered ? columns[i].rank(design[i]) : design[i]));
}

/** The design itself, or the best near it that is under the cap. `shown` holds `ranksOf` each. */
export function nearestAllowed(space, design, logits, shown, trials) {
  let box = [{ design, cost: 0 }];
  widths(space, trials).forEach((width, axis) => {
    const i = space.counted[axis];
    const moves = space.columns[i].ordered
      ? nearRanks(space.columns[i], design[i], width)
      : bestPicks(logits[i - space.dimensions], width);
    box = box.flatMap((from) =>
      moves.map(({ value, cost }) => ({
        design: from.design.map((x, column) => (column === i ? value : x)),
        cost: from.cost + cost,
      })),
    );
  });
  const byCost = [...box].sort((a, b) => a.cost - b.cost);
  return (byCost.find((near) => !isUsedUp(space, near.design, shown)) ?? box[0]).design;
}

function isUsedUp(space, design, shown) {
  const ours = ranksOf(space, design);
  const repeats = shown.filter((theirs) => ours.every((x, i) => Math.abs(x - theirs[i]) < 0.5));
  return repeats.length >= space.maxRepeats;
}

function nearRanks(field, value, width) {
  const [[least, most], rank] = [field.ranks, round(field.rank(value))];
  const first = clip(rank - (width >> 1), least, most - width + 1);
  return range(width).map((i) => ({
    value: field.atRank(first + i),
    cost: (first + i - rank) ** 2,
  }));
}

function bestPicks(scores, width) {
  const least = scores.slice().sort().at(-width); // far quicker than ordering a whole bank's picks
  const picks = range(scores.length).filter((pick) => scores[pick] >= least);
  picks.sort((a, b) => scores[b] - scores[a]);
  return picks.slice(0, width).map((pick) => ({ value: pick, cost: -scores[pick] }));
}

/** The sides of a box that holds more designs than the experiment can use up. */
function widths({ counted, columns, maxRepeats }, trials) {
  const counts = counted.map((i) => columns[i].count);
  const sides = counts.map(() => 1);
  const needed = Math.min(Math.ceil(trials / maxRepeats), product(counts));
  while (product(sides) < needed) {
    const open = sides.map((side, i) => (side < counts[i] ? side : Infinity));
    sides[open.indexOf(Math.min(...open))] += 1;
  }
  return sides;
}
