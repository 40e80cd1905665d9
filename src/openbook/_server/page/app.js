// Start the page: learn who is asking, then show the tab that the address names, as in #TAB/ARGUMENT?NAME=VALUE.

import * as access from "./access/tab.js";
import * as ask from "./ask/conversation.js";
import * as corrections from "./corrections/tab.js";
import * as documents from "./documents/tab.js";
import * as insight from "./insight/tab.js";
import * as lab from "./lab/tab.js";
import * as reader from "./reader/panel.js";
import * as sources from "./sources/tab.js";
import { get } from "./shared/api.js";
import { byId, fill } from "./shared/dom.js";
import { session, signOut } from "./shared/session.js";
import { failure, waiting } from "./shared/states.js";
import { startTheme } from "./shared/theme.js";

const tabs = new Map(Object.entries({ ask, documents, sources, lab, insight, corrections, access }));
let current;

async function start() {
  fill(byId("starting"), waiting("Opening the book"));
  try {
    session.me = await get("v1/me");
  } catch (error) {
    fill(byId("starting"), failure(error, start));
    return;
  }
  byId("starting").remove();
  if (!session.me.admin) {
    // Only tidiness: the server refuses these routes whatever the page shows.
    for (const part of document.querySelectorAll("[data-admin]")) part.remove();
    tabs.delete("insight");
    tabs.delete("sources");
    tabs.delete("access");
    tabs.delete("corrections");
  }
  byId("who").textContent = session.me.label ?? "";
  byId("sign-out").hidden = session.me.name === null;
  byId("tabs").hidden = false;
  reader.start();
  for (const tab of tabs.values()) tab.start();
  addEventListener("hashchange", route);
  addEventListener("keydown", focusOnSlash);
  route();
}

function route() {
  const [path, query] = location.hash.slice(1).split("?");
  const [wanted, argument] = path.split("/");
  current = tabs.has(wanted) ? wanted : "ask";
  reader.close();
  // After Back, a dialog would act on what is no longer shown. A sign-in, or a key that is shown once, must stay.
  for (const dialog of document.querySelectorAll('dialog[open]:not([closedby="none"])')) dialog.close();
  for (const name of tabs.keys()) byId(name).hidden = name !== current;
  for (const link of byId("tabs").children) {
    link.ariaCurrent = link.hash === `#${current}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · openbook`;
  }
  if (!byId("bar").contains(document.activeElement)) byId("main").focus();
  byId("main").scrollTop = 0;
  tabs.get(current).show(decoded(argument), new URLSearchParams(query));
}

function decoded(argument) {
  try {
    return argument ? decodeURIComponent(argument) : null;
  } catch {
    return argument; // A mistyped address names nothing, and the tab says so.
  }
}

function focusOnSlash(event) {
  const taken = event.ctrlKey || event.metaKey || event.target.closest("input, textarea, select, dialog");
  if (event.key !== "/" || taken) return;
  event.preventDefault();
  byId(current).querySelector("[data-first]").focus();
}

byId("skip").addEventListener("click", () => byId("main").focus());
byId("sign-out").addEventListener("click", signOut);
startTheme();
start();
