// The row under an answer: a verdict on it, a copy of it, and the way to its trace.

import { post } from "../shared/api.js";
import { button, fill, h, say } from "../shared/dom.js";
import { percent } from "../shared/format.js";
import { iconButton } from "../shared/icons.js";
import { session } from "../shared/session.js";
import { failure } from "../shared/states.js";

/** `kept` holds the `verdict` and `comment` that it has had. */
export function actions(answer, kept) {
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
  const { buttons, remark } = thumbs(answer.trace, outcome, kept);
  return h("div", {}, h("div.actions", {}, buttons, copying, facts), remark, outcome);
}

/** The `buttons`, and the `remark` that goes under them. The field lasts, so nothing typed in it is lost. */
function thumbs(trace, outcome, { verdict = null, comment = null }) {
  const label = "What was wrong?";
  const field = h("input", { "aria-label": label, placeholder: `Noted. ${label}`, value: comment, dir: "auto" });
  const form = h("form.comment", { onsubmit }, field, h("button", {}, "Send"));
  const remark = h("div");
  const buttons = {
    up: iconButton("up", "Good answer", () => judge("up")),
    down: iconButton("down", "Bad answer", () => (verdict === "down" ? edit() : judge("down"))),
  };

  function draw() {
    for (const [name, one] of Object.entries(buttons)) one.ariaPressed = String(name === verdict);
    const words = ["Your comment: ", h("q", { dir: "auto" }, comment), " ", button(".link", edit, "Edit")];
    fill(remark, comment && h("p.commented", {}, words));
  }

  function edit() {
    fill(outcome);
    if (!form.isConnected) fill(remark, form);
    field.focus();
  }

  function onsubmit(event) {
    event.preventDefault();
    if (field.value.trim()) judge("down", field.value.trim());
    else tell(outcome, "Say what was wrong, or leave it: your vote is already noted.");
  }

  async function judge(given, words = null) {
    let thanks = "Thank you. That is noted.";
    try {
      await post("v1/feedback", { trace, verdict: given, comment: words });
    } catch (error) {
      const retry = () => (words ? form.requestSubmit() : judge(given));
      if (error.code !== "not_found") return fill(outcome, failure(error, error.code !== "bad_request" && retry));
      thanks = "That stays in your conversation only: Insight no longer has this question.";
    }
    [verdict, comment] = [given, words];
    draw();
    if (given === "down" && !words) return edit();
    tell(outcome, thanks);
    buttons[given].focus();
  }

  draw();
  return { buttons: Object.values(buttons), remark };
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
