// On a trace: turn its question into a correction and a golden question.

import { button, fill, h, say } from "../shared/dom.js";
import { CORRECTIONS } from "../shared/format.js";
import { correctionForm, warningsOf } from "./form.js";

export function correcting({ kind, question, names, verdict, stages, warnings }) {
  if (kind !== "ask") return null;
  const given = warnings.find(({ code }) => code === "corrected");
  const cited = stages.findLast(({ name }) => name === "check")?.candidates.map(({ document }) => document) ?? [];
  const offer = h("div.correction-offer");

  async function correct() {
    const saved = await correctionForm({ question, names, cited: [...new Set(cited)] });
    if (!saved) return;
    fill(offer, "Saved as a correction and a golden question.", link(saved.id), warningsOf(saved)).querySelector("a").focus();
    say("Saved.");
  }

  return fill(offer, button(verdict === "down" ? ".primary" : "", correct, "Correct this answer"), given && link(given.document));
}

const link = (id) => h("a.link", { href: `#corrections/${id.slice(CORRECTIONS.length)}` }, "Open the correction");
