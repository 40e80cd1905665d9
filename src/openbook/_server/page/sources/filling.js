// How to fill a book that has no source yet.

import { byId, h } from "../shared/dom.js";
import { empty } from "../shared/states.js";

const code = (text) => h("code", {}, text);

/** The styles show it only beside the welcome's own word that the book is empty. */
export function startWelcome() {
  const link = h("a.link", { href: "#sources" }, "Connect a source");
  byId("welcome").append(h("p.filling", {}, link, " to keep a folder, a site or a wiki up to date by itself."));
}

export function howToFill(kinds) {
  const upload = h("a.link", { href: "#documents" }, "upload files");
  const first = kinds.length ? ["Connect one, ", upload, ", or run "] : ["You can ", upload, ", or run "];
  return empty("No source yet", first, code("openbook add FOLDER"), " on the server.");
}

export function howToList() {
  return [
    h("p", {}, "This page may connect only the folders and hosts that the server was started with, and it has none. Ask whoever runs it to list some:"),
    h("pre", {}, "openbook serve \\\n  --connect-folder /srv/shares \\\n  --connect-host example.org=TOKEN"),
    h("p.hint", {}, code("TOKEN"), " names the variable that holds that host's secret, if it needs one."),
  ];
}
