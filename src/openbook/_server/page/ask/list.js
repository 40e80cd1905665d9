// The user's conversations: beside the thread where there is room, and in its place where there is not.

import { get, post } from "../shared/api.js";
import { button, byId, h, say } from "../shared/dom.js";
import { count, moment, number } from "../shared/format.js";
import { icon, iconButton } from "../shared/icons.js";
import { modal } from "../shared/modal.js";
import { session } from "../shared/session.js";
import { load } from "../shared/states.js";

const PAGE = 50;
const PAUSE = 200; // Milliseconds without typing, before a search.

let wanted = PAGE;
let current = null;
let onDeleted;

export function start(deleted) {
  onDeleted = deleted;
  let pause;
  byId("talks-toggle").prepend(icon("list"));
  byId("restart").prepend(icon("plus"));
  byId("talks-toggle").addEventListener("click", () => setOpen(byId("talks-toggle").ariaExpanded !== "true"));
  byId("talks-search").addEventListener("input", () => {
    wanted = PAGE;
    clearTimeout(pause);
    pause = setTimeout(refresh, PAUSE);
  });
  byId("talks").addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || byId("talks-toggle").ariaExpanded !== "true") return;
    close();
    byId("talks-toggle").focus();
  });
}

export const close = () => setOpen(false);
const setOpen = (isOpen) => (byId("talks-toggle").ariaExpanded = String(isOpen));

export function mark(id) {
  current = id;
  for (const link of byId("talks-found").querySelectorAll("a")) link.ariaCurrent = link.dataset.id === id ? "true" : null;
}

export async function refresh() {
  const focused = document.activeElement.closest("#talks-found li")?.firstChild.dataset.id;
  if (!(await load(byId("talks-found"), "", listing))) return;
  mark(current);
  if (focused && document.activeElement === document.body) linkTo(focused)?.focus();
}

const linkTo = (id) => byId("talks-found").querySelector(`a[data-id="${CSS.escape(id)}"]`);

async function listing(signal) {
  const search = byId("talks-search").value.trim();
  const { conversations, total } = await get("v1/conversations", { search, limit: wanted }, signal);
  if (search) say(`${count(total, "conversation")} found.`);
  if (!total) return h("p.hint", {}, search ? "None of them has these words." : "Your conversations will be kept here.");
  const most = session.me.limits.conversations;
  const more = async () => {
    wanted = Math.min(wanted + PAGE, most);
    await refresh();
    byId("talks-found").querySelectorAll("a")[conversations.length]?.focus();
  };
  return [
    !search && total > most - PAGE && h("p.hint", {}, `The latest ${number(most)} are kept. Older ones are deleted.`),
    h("ul", {}, conversations.map(row)),
    conversations.length < total && button(".quiet", more, `Show more of ${number(total)}`),
  ];
}

function row(one) {
  const title = one.title ?? "Hidden conversation";
  const words = [h("span.talk-title", { dir: "auto" }, title), h("span.talk-time", {}, moment(one.changed))];
  return h(
    "li",
    {},
    h("a", { href: `#ask/${one.id}`, "data-id": one.id, title, onclick: close }, words),
    one.title && iconButton("pencil", `Rename “${title}”`, () => rename(one)),
    iconButton("trash", `Delete “${title}”`, () => remove(one, title)),
  );
}

async function rename({ id, title }) {
  const field = h("input", { value: title, dir: "auto", autocomplete: "off", autofocus: true });
  const run = () => post("v1/conversation/rename", { id, title: field.value }).then(refresh);
  const content = h("label.field", {}, "Title", field);
  const closed = modal({ title: "Rename this conversation", content, actions: [{ label: "Rename", kind: ".primary", run }] });
  field.select();
  await closed;
  linkTo(id)?.focus();
}

async function remove({ id }, title) {
  const content = h("p", {}, h("strong", { dir: "auto" }, title), " will be gone for good. Its questions stay in Insight.");
  const run = () => post("v1/conversation/delete", { id }).then(() => true);
  if (!(await modal({ title: "Delete this conversation?", content, actions: [{ label: "Delete", kind: ".danger", run }] }))) return;
  byId("talks-search").focus();
  onDeleted(id);
  refresh();
  say("Deleted.");
}
