// One row of the tree: a folder, a document or a removed one, with what can be done to it.

import * as reader from "../reader/panel.js";
import { button, h } from "../shared/dom.js";
import { count, moment, readersOf, titleOf } from "../shared/format.js";
import { icon } from "../shared/icons.js";
import { session } from "../shared/session.js";
import { editReaders } from "./readers.js";
import { eraseButton, removeButton } from "./removal.js";

export function folderRow(one, place, onToggle) {
  const name = one.path.slice(place.folder.length, -1) || "/";
  const main = button(".row-main", onToggle, icon("forward"), words(name, count(one.documents, "document")));
  return row(one.path, main, mayChange(place) && readers(one.path, one.readers, place), ask("folder", one.path, place));
}

export function documentRow(one, place) {
  const name = one.document.slice(place.folder.length);
  const facts = [name !== titleOf(one) && name, one.version > 1 && `version ${one.version}`].filter(Boolean);
  return row(
    one.document,
    // With no version named, the newest opens, even if this list is a little old.
    opener({ ...one, version: null }, facts.join(" · ")),
    mayChange(place) && readers(one.document, one.readers, place),
    ask("document", one.document, place),
    mayChange(place) && removeButton(one.document, place.onChange),
  );
}

export function removedRow(one, { onChange }) {
  const main = opener(one, `${one.document} · gone since ${moment(one.until)}`);
  return row(one.document, main, eraseButton(one.document, onChange));
}

const mayChange = ({ names }) => session.me.admin && !names.length;
const row = (key, ...parts) => h("div.row", { "data-key": key }, parts);

function words(title, hint) {
  return h("span.row-words", {}, h("span.row-title", { dir: "auto" }, title), hint && h("span.hint", { dir: "auto" }, hint));
}

function opener(one, hint) {
  return button(".row-main", (event) => reader.open(one, event.currentTarget), icon("file"), words(titleOf(one) || one.document, hint));
}

/** A folder has no `lists` when its documents' readers differ. */
function readers(path, lists, { onChange }) {
  const who = lists ? readersOf(lists) : "mixed";
  const label = `Readers of ${path}: ${who}`;
  const onclick = () => editReaders(path, onChange);
  const attributes = { type: "button", "aria-label": label, title: label, onclick };
  return h("button.quiet.who-reads", attributes, icon(who === "everyone" ? "people" : "lock"), h("span", { dir: "auto" }, who));
}

/** The answer would be the admin's own, so there is none while they see as somebody else. */
function ask(kind, path, { names }) {
  const attributes = { href: `#ask?${new URLSearchParams({ [kind]: path })}`, title: "Ask about this", "aria-label": `Ask about ${path}` };
  return !names.length && h("a.ask-about", attributes, icon("talk"));
}
