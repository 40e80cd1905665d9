// The row under an answer: a verdict on it, a copy of it, and the way to its trace.

import { post } from "../shared/api.js";
import { fill, h, say } from "../shared/dom.js";
import { percent } from "../shared/format.js";
import { iconButton } from "../shared/icons.js";
import { session } from "../shared/session.js";
import { failure } from "../shared/states.js";

export function actions(answer) {
  const outcome = h("div.outcome");
  // A reply to a greeting rests on no document, so its confidence measures nothing.
  const checked = answer.citations.length > 0 || answer.sentences.some((sentence) => !sentence.supported);
  const facts = h(
    "span.facts",
    {},
    !answer.refusal && checked && h("span", {}, `Confidence ${percent(answer.confidence)}`),
    session.me.admin && answer.trace && h("a.link", { href: `#insight/${answer.trace}` }, "Trace"),
  );
  // Browsers offer the clipboard only on HTTPS and localhost.
  const copying = navigator.clipboard && !answer.refusal && iconButton("copy", "Copy", () => copy(answer, outcome));
  return h("div", {}, h("div.actions", {}, answer.trace && thumbs(answer.trace, outcome), copying, facts), outcome);
}

function thumbs(trace, outcome) {
  const buttons = {
    up: iconButton("up", "Good answer", () => judge("up")),
    down: iconButton("down", "Bad answer", () => judge("down")),
  };
  const press = (verdict) => {
    for (const [name, button] of Object.entries(buttons)) button.ariaPressed = String(name === verdict);
  };

  async function judge(verdict, comment) {
    try {
      await post("v1/feedback", { trace, verdict, comment });
    } catch (error) {
      fill(outcome, failure(error, () => judge(verdict, comment)));
      return;
    }
    press(verdict);
    if (verdict === "down" && !comment) {
      fill(outcome, commentForm((given) => judge("down", given)));
      outcome.querySelector("input").focus();
    } else {
      tell(outcome, "Thank you. That is noted.");
      buttons[verdict].focus();
    }
  }

  press(null);
  return Object.values(buttons);
}

function commentForm(send) {
  const label = "What was wrong?";
  const field = h("input", { "aria-label": label, placeholder: `Noted. ${label}`, required: true, dir: "auto" });
  const onsubmit = (event) => {
    event.preventDefault();
    send(field.value);
  };
  return h("form.comment", { onsubmit }, field, h("button", {}, "Send"));
}

async function copy(answer, outcome) {
  const cited = answer.citations.map((one, index) => `[${index + 1}] ${one.document}${one.page ? `, page ${one.page}` : ""}`);
  try {
    await navigator.clipboard.writeText([answer.text, "", ...cited].join("\n").trimEnd());
    tell(outcome, cited.length ? "Copied, with its sources." : "Copied.");
  } catch {
    tell(outcome, "The browser did not allow copying. Select the text instead.");
  }
}

function tell(outcome, text) {
  fill(outcome, h("p.hint", {}, text));
  say(text);
}
