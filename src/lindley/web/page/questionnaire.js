// The questionnaire: its screens, and the session that it has open.

import { offer } from "./answers.js";
import { describe, downloadLog, fileName, list } from "./archive.js";
import { counted, download, element, make, say } from "./elements.js";
import { markShown, secondsShown } from "./guard.js";
import { Store, newKey } from "./store.js";

const SCREENS = ["welcome", "returning", "trial", "end"];

export class Questionnaire {
  #lindley;
  #place = location.pathname.replace(/index\.html$/, "");
  #store = new Store(this.#place);
  #screen = null;
  #key = null;
  #session = null;
  #fresh; // what every new session has in common

  constructor(lindley) {
    this.#lindley = lindley;
    const session = new lindley.Session();
    this.#fresh = { trials: session.trials, mayStop: JSON.parse(session.log).stop !== null };
  }

  /** Carry on with this tab's session, unless the address names someone else. */
  load() {
    const [key, named] = [this.#store.current, namedParticipant()];
    const record = key && this.#store.read(key);
    if (record && this.#canResume(record) && (!named || named === record.participant)) {
      this.#open(key);
    } else {
      this.#welcome(named ?? "");
    }
  }

  /** Start, or first offer this participant's latest session. */
  enter() {
    const participant = element("participant").value.trim() || null;
    const latest = this.#store
      .list()
      .find(({ record }) => this.#canResume(record) && record.participant === participant);
    if (!latest || (latest.record.done && participant === null)) return this.#start(participant);
    const whose = participant === null ? "with no ID" : `for ${participant}`;
    say("earlier", `This browser holds a session ${whose}: ${describe(latest.record)}.`);
    say("resume", latest.record.done ? "See its results" : "Continue that session");
    element("resume").onclick = () => this.#open(latest.key);
    element("restart").onclick = () => this.#start(participant);
    this.#show("returning", element("returning-heading"));
  }

  undo() {
    this.#change((session) => session.undo(), "The last answer was undone.");
  }

  /** Go back to the first screen. The session stays in the store. */
  leave() {
    const isPause = this.#screen === "trial";
    if (this.#screen === "end") forgetParticipant();
    this.#welcome(namedParticipant() ?? (isPause ? (this.#session.participant ?? "") : ""));
    if (isPause) say("status", "Paused. Press Start to continue.");
  }

  download(key = this.#key) {
    const record = this.#store.read(key) ?? (key === this.#key && this.#record());
    if (record) {
      downloadLog(record);
      this.#write(key, { ...record, downloaded: true });
    }
    this.#refresh();
  }

  downloadUnstored() {
    this.#store.unstored().forEach((key) => this.download(key));
  }

  downloadSpreadsheet() {
    download(fileName(this.#record(), ".csv"), this.#session.csv(), "text/csv");
  }

  get hasUnstored() {
    return this.#store.unstored().length > 0;
  }

  /** Follow what another tab has stored. Returns whether it had moved this session on. */
  catchUp() {
    const [log, stored] = [this.#session?.log, this.#key && this.#store.read(this.#key)?.log];
    const isBehind = Boolean(stored) && stored !== log && stored.startsWith(log);
    if (isBehind) this.#open(this.#key, "This session moved on in another tab.");
    else this.#refresh();
    return isBehind;
  }

  #canResume({ place, study }) {
    return place === this.#place && study === this.#lindley.identity;
  }

  #welcome(participant) {
    this.#key = this.#session = this.#store.current = null;
    const { trials, mayStop } = this.#fresh;
    say("length", `${mayStop ? "At most " : ""}${counted(trials, "question")} in all.`);
    const input = element("participant");
    Object.assign(input, { value: participant, readOnly: namedParticipant() !== null });
    this.#show("welcome", this.#screen && element("title"));
  }

  #start(participant) {
    this.#session = new this.#lindley.Session({ participant });
    this.#key = this.#store.current = newKey();
    this.#write(this.#key, this.#record());
    this.#present();
  }

  #open(key, status) {
    try {
      const log = this.#store.read(key)?.log;
      if (!log) throw new Error("It was removed in another tab.");
      this.#session = new this.#lindley.Session({ log });
    } catch (error) {
      this.#welcome(namedParticipant() ?? "");
      return say("status", `That session cannot be continued. ${error.message}`);
    }
    this.#key = this.#store.current = key;
    this.#present(status);
  }

  /** An answer to a question that another tab has moved past is dropped, and not doubled. */
  #change(action, status) {
    if (this.catchUp()) return;
    action(this.#session);
    this.#write(this.#key, this.#record());
    this.#present(status);
  }

  #record() {
    const { log, participant, count, done } = this.#session;
    const startedAt = JSON.parse(log.slice(0, log.indexOf("\n"))).started_at;
    const origin = { place: this.#place, study: this.#lindley.identity };
    return { ...origin, participant, startedAt, count, done, downloaded: false, log };
  }

  #write(key, record) {
    const stored = this.#store.write(key, record);
    if (key === this.#key) this.#key = stored;
  }

  #remove(key) {
    const warning = "Remove this session from the browser? First check that you have its file.";
    if (confirm(warning) && this.#store.read(key)?.downloaded) this.#store.remove(key);
    this.#refresh();
  }

  #present(status = "") {
    if (this.#session.done) this.#conclude();
    else this.#ask();
    say("status", status);
  }

  #ask() {
    const [{ policy, wording }, { count, trials, participant }] = [this.#lindley, this.#session];
    const design = this.#session.ask();
    const [question, shown] = [wording.question(design), wording.shown(design)];
    say("place", `Question ${count + 1} of ${this.#fresh.mayStop ? "at most " : ""}${trials}`);
    say("whose", participant ?? "");
    say("question", question);
    Object.assign(element("progress"), { max: trials, value: count });
    const isTyped = offer(policy.outcomeSpace, wording.answers(design), (outcome) => {
      const extra = { question, rt: secondsShown() };
      this.#change((session) => session.tell(outcome, { shown, extra }));
    });
    element("undo-key").hidden = isTyped;
    this.#show("trial", isTyped ? element("inputs").querySelector("input") : element("question"));
  }

  #conclude() {
    const [session, { estimated }] = [this.#session, this.#lindley.policy];
    const enough = session.count < session.trials ? ", which was enough" : "";
    say("summary", `You answered ${counted(session.count, "question")}${enough}.`);
    const rows = (estimated.length ? session.estimate().rows() : []).map((row) => {
      const figures = [row.mean, `${row.low} to ${row.high}`];
      const cells = figures.map((text) => make("td", {}, text.replaceAll("-", "\u2212")));
      return make("tr", {}, make("th", { scope: "row" }, row.name), ...cells);
    });
    element("figures").replaceChildren(...rows);
    element("estimate").hidden = !rows.length;
    element("undo-key").hidden = false;
    this.#show("end", element("thanks"));
  }

  #show(screen, focus) {
    if (this.#screen || screen !== "welcome") markShown();
    this.#screen = screen;
    SCREENS.forEach((id) => (element(id).hidden = id !== screen));
    element("controls").hidden = screen === "welcome";
    element("undo").hidden = !this.#session;
    element("undo").disabled = !this.#session?.count;
    say("leave", { returning: "Back", trial: "Pause", end: "Next participant" }[screen] ?? "");
    say("status", "");
    this.#refresh();
    document.activeElement?.blur(); // so that a screen reader reads the same heading anew
    focus?.focus();
  }

  /** Bring up to date all that tells of the store. */
  #refresh() {
    element("unstored").hidden = !this.hasUnstored;
    if (this.#screen === "end") {
      const isSaved = this.#store.read(this.#key)?.downloaded;
      const duty = isSaved ? "They were downloaded: give" : "Download them, and give";
      say("delivery", `This page sends the answers nowhere. ${duty} the file to the researcher.`);
    }
    const isOurs = ({ record: { place, study } }) =>
      place === this.#place || study === this.#lindley.identity;
    const sessions = this.#screen === "welcome" ? this.#store.list().filter(isOurs) : [];
    const hadFocus = element("sessions").contains(document.activeElement);
    element("archive").hidden = !sessions.length;
    list(sessions, { download: (key) => this.download(key), remove: (key) => this.#remove(key) });
    if (hadFocus) element(sessions.length ? "archive-heading" : "title").focus();
  }
}

function namedParticipant() {
  return new URLSearchParams(location.search).get("participant")?.trim() || null;
}

/** Take the participant out of the address, or the next would be recorded under the same name. */
function forgetParticipant() {
  const address = new URL(location.href);
  address.searchParams.delete("participant");
  if (address.href !== location.href) history.replaceState(null, "", address);
}
