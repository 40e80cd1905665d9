// The Ask tab: #ask is a new conversation, #ask/ID a kept one, and #ask?document=ID a new one about that document.

import * as reader from "../reader/panel.js";
import { get } from "../shared/api.js";
import { button, byId, fill, h } from "../shared/dom.js";
import { count, titleOf } from "../shared/format.js";
import { icon } from "../shared/icons.js";
import { draft, session } from "../shared/session.js";
import { empty, failure, load, waiting } from "../shared/states.js";
import * as list from "./list.js";
import * as scope from "./scope.js";
import { Thread } from "./thread.js";

const DOCUMENTS_SHOWN = 6;

let thread = null;
let isReturning = false; // From another tab, whose link to this one names no conversation.
const answering = new Map(); // By id. An answer goes on, and is kept, while its user looks at another conversation.

export function start() {
  const field = byId("question");
  draft.set((field.value = draft.get())); // That also drops another person's.
  byId("send").append(icon("send"));
  byId("stop").append(icon("stop"));
  byId("stop").addEventListener("click", () => thread.stop());
  byId("restart").addEventListener("click", restart);
  byId("composer").addEventListener("submit", (event) => {
    event.preventDefault();
    const question = field.value.trim();
    if (!question || !thread.isReady) return;
    draft.set((field.value = ""));
    fit();
    thread.ask(question, scope.chosen());
    stayAt(thread);
  });
  field.addEventListener("input", fit);
  field.addEventListener("input", () => draft.set(field.value));
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    field.form.requestSubmit();
  });
  addEventListener("hashchange", ({ oldURL }) => (isReturning = /^#(?!ask\b)/.test(new URL(oldURL).hash)));
  list.start(forget);
  scope.start();
}

export function show(id, params) {
  const named = scope.inAddress(params);
  if (id) open(id);
  else if (thread && isReturning && !named) stayAt(thread);
  else begin(named);
  list.refresh();
  fit();
  if (thread.isNew) load(byId("shelf"), "", shelf);
  // On a phone, focus would raise the keyboard over the page.
  if (matchMedia("(pointer: fine)").matches) byId("question").focus();
}

function begin(named) {
  turnTo(new Thread(changed));
  scope.choose(named);
}

async function open(id) {
  list.close();
  if (thread?.id === id && thread.isOpened) return;
  const opened = answering.get(id) ?? new Thread(changed, id);
  turnTo(opened);
  try {
    if (!opened.isOpened) {
      fill(opened.element, waiting("Opening the conversation"));
      opened.restore(await get("v1/conversation", { id }));
    }
  } catch (error) {
    const gone = () => empty("No such conversation", error.message, " ", h("a.link", { href: "#ask" }, "Start a new one"));
    fill(opened.element, error.code === "not_found" ? gone() : failure(error, () => open(id)));
  }
  if (thread !== opened) return;
  scope.choose(opened.scope);
  opened.showEnd();
}

function turnTo(next) {
  thread = next;
  fill(byId("turns"), thread.element);
  list.close();
  draw();
}

function stayAt({ id, isNew }) {
  if (!isNew) history.replaceState(history.state, "", `#ask/${encodeURIComponent(id)}`);
}

function restart() {
  if (location.hash !== "#ask") history.pushState(null, "", "#ask");
  reader.close();
  isReturning = false;
  show(null, new URLSearchParams());
  byId("question").focus();
}

function forget(id) {
  answering.get(id)?.stop();
  if (thread.id !== id) return;
  history.replaceState(null, "", "#ask");
  restart();
}

/** A thread calls this when it has opened, and when one of its questions starts or ends. */
function changed(which, isStored) {
  if (which.isAnswering) answering.set(which.id, which);
  else answering.delete(which.id);
  if (isStored) list.refresh();
  draw();
}

function draw() {
  if (["send", "stop"].includes(document.activeElement.id)) byId("question").focus();
  byId("send").hidden = thread.isAnswering;
  byId("send").disabled = !thread.isOpened;
  byId("stop").hidden = !thread.isAnswering;
  byId("welcome").hidden = !thread.isNew;
  byId("question").placeholder = thread.isNew ? "Ask a question" : "Ask a follow-up";
  list.mark(thread.id);
}

async function shelf(signal) {
  const { documents, total } = await get("v1/documents", { limit: DOCUMENTS_SHOWN }, signal);
  if (!total && !session.me.admin) return empty("No document is open to you", "Ask whoever runs this book for access.");
  if (!total) return empty("This book is empty", h("a.link", { href: "#documents" }, "Add some documents"), " first.");
  const chips = documents.map((one) =>
    button(".chip", () => reader.open(one), icon("file"), h("span", { dir: "auto" }, titleOf(one))),
  );
  return [h("div.chips", {}, chips), h("a.link", { href: "#documents" }, `Browse ${count(total, "document")}`)];
}

/** Grow the field with its text. A question that is too long is refused here, where it can still be shortened. */
function fit() {
  const [field, most] = [byId("question"), session.me.limits.question_characters];
  field.style.height = "";
  if (field.value) field.style.height = `${field.scrollHeight}px`;
  const fits = field.value.length <= most || [...field.value].length <= most;
  field.setCustomValidity(fits ? "" : `A question holds at most ${count(most, "character")}. Shorten it.`);
}
