// What `policy.js` and `policy.mjs` offer, made from the data of one export.

import { LindleyError } from "./errors.js";
import { Policy } from "./policy.js";
import { BaseSession } from "./session.js";
import { sha256 } from "./sha256.js";
import { Wording } from "./wording.js";

export function main(data) {
  const { limits, settings, writer } = data;
  const policy = new Policy(data);
  const own = data.header.record.wording ?? {};
  const question = settings.question ?? own.question ?? null;
  const wording = new Wording(policy, question, settings.answers ?? own.answers ?? []);

  class Session extends BaseSession {
    constructor(given) {
      super({ policy, settings, limits, writer }, given);
    }
  }

  return { Session, policy, wording, LindleyError };
}

/** Make an export a global: `lindley`, or its tag's `data-name`. `identity` tells exports apart. */
export function publish(data) {
  const name = globalThis.document?.currentScript?.dataset.name || "lindley";
  const identity = sha256(JSON.stringify([data.digest, data.settings, data.header.record]));
  const held = globalThis[name];
  if (held !== undefined && held?.identity !== identity && !held?.nodeType) {
    throw new LindleyError(
      `The global name "${name}" is taken, perhaps by another policy. ` +
        'Give this one its own: <script src="policy.js" data-name="second">.',
    );
  }
  globalThis[name] = { ...main(data), identity };
}
