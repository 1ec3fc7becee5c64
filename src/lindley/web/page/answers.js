// The controls that take an answer: a button for each outcome, or an input for each number.

import { element, make, say } from "./elements.js";

const LETTERS = "ABCDEFGHIJKLMNOPQRST"; // U undoes
const ARROWS = ["ArrowLeft", "ArrowRight"];
const NUMERAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const THOUSANDS = /^[+-]?[1-9]\d{0,2},\d{3}$/;

/** Show the controls for one trial, and return whether they are inputs. */
export function offer(space, labelled, respond) {
  const choices = labelled.length ? lettered(labelled) : digits(space);
  const buttons = choices.map(({ outcome, label, key = "" }, i) => {
    const hint = key && key !== label ? [make("kbd", { ariaHidden: "true" }, key)] : [];
    const ariaKeyShortcuts = (choices.length === 2 ? `${key} ${ARROWS[i]}` : key) || null;
    const properties = { type: "button", ariaKeyShortcuts, onclick: () => respond(outcome) };
    return make("button", properties, ...hint, make("span", { className: "label" }, label));
  });
  element("choices").replaceChildren(...buttons);
  element("choices").className = labelled.length ? "" : "short";
  element("choices").hidden = !choices.length;
  element("numbers").hidden = choices.length > 0;
  if (!choices.length) offerInputs(space, respond);
  return !choices.length;
}

const lettered = (labelled) => labelled.map((choice, i) => ({ ...choice, key: LETTERS[i] }));

/** Outcomes that are single digits are their own labels and keys. */
function digits(space) {
  if (!space.discrete || space.shape.length || space.low < 0 || space.high > 9) return [];
  const all = [..."0123456789"].map((key) => ({ outcome: Number(key), label: key, key }));
  return all.filter(({ outcome }) => space.allows(outcome));
}

function offerInputs(space, respond) {
  const count = space.shape.reduce((a, b) => a * b, 1);
  const keypad = space.discrete ? "numeric" : "decimal";
  const inputMode = space.low < 0 ? "text" : keypad; // a phone's keypads have no minus
  const inputs = [...Array(count)].map(() => make("input", { type: "text", inputMode }));
  const labels = inputs.map((input, i) => {
    input.setAttribute("aria-describedby", "question place wanted");
    return make("label", {}, count > 1 ? `Number ${i + 1}` : "Your answer", input);
  });
  element("inputs").replaceChildren(...labels);
  say("wanted", `${count > 1 ? "In each, type" : "Type"} ${wanted(space)}.`);
  say("refusal", "");
  element("numbers").onsubmit = (event) => {
    event.preventDefault();
    const numbers = inputs.map((input) => numberIn(input.value.trim()));
    inputs.forEach((input, i) => (input.ariaInvalid = String(!space.allows(numbers[i]))));
    const wrong = inputs.find((input) => input.ariaInvalid === "true");
    if (!wrong) return respond(space.toPlain(numbers));
    say("refusal", complaint(wrong.value.trim(), space));
    wrong.focus();
  };
}

/** A comma is a decimal mark, as on many phones' keypads, unless it could mark thousands. */
function numberIn(text) {
  const numeral = text.replace(",", ".").replace("\u2212", "-");
  return NUMERAL.test(numeral) && !THOUSANDS.test(text) ? Number(numeral) : NaN;
}

const wanted = (space) => space.entry.replace("finite ", "");

function complaint(text, space) {
  if (!text) return "An answer is missing.";
  if (THOUSANDS.test(text)) {
    return `Type ${text.replace(",", "")} or ${text.replace(",", ".")}, whichever you mean.`;
  }
  return `\u201c${text}\u201d is not ${wanted(space)}.`;
}
