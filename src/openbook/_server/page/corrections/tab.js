// The Corrections tab: answers that an admin vouches for, with those that need a review first.

import * as reader from "../reader/panel.js";
import { get, post } from "../shared/api.js";
import { button, byId, fill, h, outsideLink, say } from "../shared/dom.js";
import { CORRECTIONS, count, moment, readersOf } from "../shared/format.js";
import { icon } from "../shared/icons.js";
import { blocks } from "../shared/markdown.js";
import { empty, failure, load } from "../shared/states.js";
import { correctionForm, shown, warningsOf } from "./form.js";

const HELD = "It names no readers, and the book now has restrictions, so only admins get it. Edit it to name them.";

export function start() {
  byId("correction-new").addEventListener("click", async () => done(await correctionForm(), "Saved."));
}

/** With a correction's number, that one gets the focus. */
export async function show(number) {
  fill(byId("correction-list"));
  if ((await list()) && number) focus(CORRECTIONS + number);
}

function list(saved) {
  return load(byId("correction-list"), "Reading the corrections", async (signal) => {
    const { corrections } = await get("v1/corrections", {}, signal);
    if (!corrections.length) {
      return empty("No corrections yet", "Open a downvoted question in ", h("a.link", { href: "#insight" }, "Insight"), ", or write a new one.");
    }
    const flagged = corrections.filter((one) => one.review.length);
    const summary = `${count(corrections.length, "correction")}${flagged.length ? `, ${flagged.length} to review` : ""}`;
    const ordered = [...flagged, ...corrections.filter((one) => !one.review.length)];
    return [h("p.hint", {}, summary), h("ul.corrections", { "aria-label": "Corrections" }, ordered.map((one) => card(one, saved)))];
  });
}

function card(one, saved) {
  const faults = h("div");
  const open = (span) => (event) => reader.open(span, event.currentTarget);
  const pages = one.overrules.map((document, at) => [at > 0 && ", ", button(".link", open({ document }), document)]);
  const isHeld = one.review.some(({ code }) => code === "correction_held");

  async function confirm() {
    try {
      await done(await post("v1/corrections/confirm", { id: one.id }), "Confirmed.");
    } catch (error) {
      fill(faults, failure(error, confirm));
    }
  }

  return h(
    "li.card.panel",
    { tabindex: -1, "data-id": one.id },
    h("h2", { dir: "auto" }, one.question, " ", one.review.length > 0 && h("span.tag.warn", {}, "needs review")),
    h("div.prose.lined.correction-answer", { dir: "auto" }, blocks(one.answer, { link: outsideLink })),
    h("p.hint", {}, `By ${one.author}, ${moment(one.date)} · for ${readersOf(one.readers)}`, pages.length > 0 && [" · overrules ", pages]),
    one.review.map(({ code, message }) => notice(code === "correction_held" ? HELD : message.split(" Check it,")[0])),
    one.id === saved?.id && warningsOf(saved),
    faults,
    h(
      "div.buttons",
      {},
      one.review.length > Number(isHeld) && button(".primary", confirm, "It still holds"),
      button("", async () => done(await correctionForm(one), "Saved."), "Edit"),
      button("", () => remove(one), "Remove"),
    ),
  );
}

const notice = (text) => h("div.notice", {}, icon("alert"), h("p", {}, text));

async function remove(one) {
  const erase = h("input", { type: "checkbox" });
  const fault = h("p.fault", { role: "alert" });
  async function submit(event) {
    event.preventDefault();
    try {
      await post("v1/corrections/remove", { id: one.id, erase: erase.checked });
      dialog.close("removed");
    } catch (error) {
      fill(fault, error.message);
    }
  }
  const form = h(
    "form",
    { onsubmit: submit },
    h("h2", { id: "correction-title" }, "Remove this correction?"),
    h("p", {}, "The documents will answer ", h("q", { dir: "auto" }, one.question), " again."),
    h("label.check", {}, erase, "Also erase its history. This can't be undone."),
    fault,
    h("div.buttons", {}, h("button", { type: "button", autofocus: true, onclick: () => dialog.close() }, "Cancel"), h("button.danger", {}, "Remove")),
  );
  const dialog = h("dialog", { "aria-labelledby": "correction-title" }, form);
  await shown(dialog);
  await done(dialog.returnValue && one, "Removed.");
}

async function done(changed, words) {
  if (!changed) return;
  say(words);
  if (await list(changed)) focus(changed.id);
}

function focus(id) {
  const cards = [...byId("correction-list").querySelectorAll("[data-id]")];
  (cards.find((one) => one.dataset.id === id) ?? byId("correction-new")).focus();
}
