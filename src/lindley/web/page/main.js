// Starts the page, and connects its controls to the questionnaire.

import { element, say } from "./elements.js";
import { guard } from "./guard.js";
import { Questionnaire } from "./questionnaire.js";

export function main() {
  if (!globalThis.lindley?.Session) {
    return fail("policy.js did not load. Keep it in the folder of this page, and reload.");
  }
  addEventListener("error", ({ error }) => error && fail(`Something went wrong: ${error.message}`));
  const page = new Questionnaire(globalThis.lindley);
  guard();
  element("entrance").onsubmit = (event) => {
    event.preventDefault();
    page.enter();
  };
  element("undo").onclick = () => page.undo();
  element("leave").onclick = () => page.leave();
  element("download").onclick = () => page.download();
  element("spreadsheet").onclick = () => page.downloadSpreadsheet();
  element("rescue").onclick = () => page.downloadUnstored();
  addEventListener("keydown", press);
  addEventListener("storage", () => page.catchUp());
  addEventListener("beforeunload", (event) => page.hasUnstored && event.preventDefault());
  page.load();
}

/** Click the visible button that has this key as a shortcut. */
function press(event) {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("input")) return;
  const key = event.key.toLowerCase();
  const button = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (each) => each.offsetParent && each.ariaKeyShortcuts.toLowerCase().split(" ").includes(key),
  );
  if (button) {
    event.preventDefault();
    button.click();
  }
}

function fail(message) {
  element("fault").hidden = false;
  say("fault", message);
}
