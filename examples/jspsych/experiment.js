// jsPsych needs no plugin for lindley: `stimulus` asks, `on_finish` tells, `loop_function` repeats.

const jsPsych = initJsPsych();
const { Session, wording } = lindley;

// With the log in sessionStorage, a reload resumes. To keep it on a server, send it from `save`.
const participant = jsPsych.data.getURLVariable("participant");
const key = `lindley-example:${lindley.identity}:${participant ?? ""}`;
const session = new Session({
  participant,
  log: sessionStorage.getItem(key),
  save: (log) => sessionStorage.setItem(key, log),
});

/** jsPsych takes HTML, and wording is text. */
const html = (text) => Object.assign(document.createElement("p"), { textContent: text }).innerHTML;

const question = {
  type: jsPsychHtmlButtonResponse,
  stimulus: () => `<p>${html(wording.question(session.ask()))}</p>`,
  choices: () => wording.answers(session.ask()).map(({ label }) => html(label)),
  post_trial_gap: 300, // so that a double click gives one answer
  on_finish(data) {
    const design = session.ask(); // the same design, until tell
    data.design = wording.shown(design);
    data.outcome = wording.answers(design)[data.response].outcome;
    session.tell(data.outcome, { shown: data.design, extra: { rt: data.rt / 1000 } });
  },
};

const questions = {
  timeline: [question],
  conditional_function: () => !session.done,
  loop_function: () => !session.done,
};

const end = {
  type: jsPsychHtmlButtonResponse,
  stimulus() {
    const log = URL.createObjectURL(new Blob([session.log], { type: "application/octet-stream" }));
    return `<p>Thank you.</p><pre>${html(session.estimate())}</pre>
      <p><a href="${log}" download="session.jsonl">Download the answers</a></p>`;
  },
  choices: [],
};

jsPsych.run([questions, end]);
