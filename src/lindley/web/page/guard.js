// One press gives one answer: a held key does not repeat, and a new screen ignores a second tap.

const DEAF_MILLISECONDS = 400;

let shownAt = -Infinity;

export function markShown() {
  shownAt = performance.now();
}

/** How long the screen has been showing, to the millisecond. */
export const secondsShown = () => Math.round(performance.now() - shownAt) / 1000;

/** Keys act by clicking buttons, so this guards them too. */
export function guard() {
  const stopEarlyClick = (event) => {
    if (event.target.closest("button") && performance.now() - shownAt < DEAF_MILLISECONDS) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  const stopRepeat = (event) => {
    if (!event.repeat) return;
    event.stopPropagation();
    if (event.key === "Enter") event.preventDefault();
  };
  addEventListener("click", stopEarlyClick, { capture: true });
  addEventListener("keydown", stopRepeat, { capture: true });
}
