// What a question may draw on. A scope is { where, at }, as the server takes them.

import { get } from "../shared/api.js";
import { button, byId, fill, h, say } from "../shared/dom.js";
import { count, number, titleOf } from "../shared/format.js";
import { icon, iconButton } from "../shared/icons.js";
import { load } from "../shared/states.js";

const SHOWN = 50;
const PAUSE = 200; // Milliseconds without typing, before a search.
const DATES = ["since", "until", "at"];

let scope = {};
let folder = ""; // Where the picker stands.

export const chosen = () => scope;

export function start() {
  let pause;
  byId("scope-open").prepend(icon("filter"));
  byId("scope-open").addEventListener("click", open);
  byId("scope-close").addEventListener("click", () => byId("scope").close());
  byId("scope-search").addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(browse, PAUSE);
  });
  byId("scope-search").addEventListener("keydown", (event) => {
    if (!["Enter", "ArrowDown"].includes(event.key) || event.isComposing) return;
    event.preventDefault();
    clearTimeout(pause);
    browse().then((isShown) => isShown && byId("scope-found").querySelector("li button")?.focus());
  });
  byId("scope").firstElementChild.addEventListener("submit", (event) => {
    event.preventDefault();
    apply({});
  });
  byId("scope-since").addEventListener("input", ({ target }) => (byId("scope-until").min = target.value));
}

/** The scope that an address names, or null. */
export function inAddress(params) {
  const [document, within, source, since, until, at] = ["document", "folder", "source", ...DATES].map((name) => params.get(name));
  const where = { document: document || (within && { prefix: within.replace(/\/?$/, "/") }), source, date: period(since, until) };
  const named = tidied({ where, at });
  return Object.keys(named).length ? named : null;
}

export function choose(next) {
  scope = tidied(next ?? {});
  const chips = parts(scope).map(({ label, without }) => {
    const lift = () => {
      choose(without);
      byId("scope-open").focus();
    };
    return h("li.tag.good", {}, h("span", { dir: "auto", title: label }, label), iconButton("close", `Remove “${label}”`, lift));
  });
  fill(byId("scope-chosen"), chips);
  byId("scope-open").lastChild.textContent = chips.length ? "Change" : "All documents";
}

/** For a turn. */
export function shown(of) {
  const tags = parts(tidied(of)).map(({ label }) => h("li.tag.plain", { dir: "auto" }, label));
  return tags.length > 0 && h("ul.scoped", { "aria-label": "Scope" }, tags);
}

/** Each condition in words, and the scope without it. A program may have asked with any filter. */
function parts({ where = {}, at }) {
  const conditions = (Array.isArray(where) ? [] : Object.entries(where)).map(([key, test]) => ({
    label: inWords(key, test),
    without: { where: { ...where, [key]: null }, at },
  }));
  if (Array.isArray(where)) conditions.push({ label: `Filter: ${JSON.stringify(where)}`, without: { at } });
  return at ? [...conditions, { label: `As of ${at}`, without: { where } }] : conditions;
}

function inWords(key, test) {
  if (key === "document" && test.prefix) return `In ${test.prefix}`;
  if (key === "document" && typeof test === "string") return `Only ${test}`;
  if (key === "date" && (test.gte || test.lte)) {
    return ["Dated", test.gte && `from ${test.gte}`, test.lte && `up to ${test.lte}`].filter(Boolean).join(" ");
  }
  return `${key}: ${typeof test === "string" ? test : JSON.stringify(test)}`;
}

const filled = (held) => {
  const entries = Object.entries(held).filter(([, value]) => (value ?? "") !== "");
  return entries.length ? Object.fromEntries(entries) : null;
};
const period = (gte, lte) => filled({ gte, lte });
const tidied = ({ where, at }) => filled({ where: Array.isArray(where) ? where : filled(where ?? {}), at }) ?? {};

function open() {
  const dates = { since: scope.where?.date?.gte, until: scope.where?.date?.lte, at: scope.at };
  for (const name of DATES) byId(`scope-${name}`).value = dates[name] ?? "";
  byId("scope-until").min = dates.since ?? "";
  byId("scope-dates").open = DATES.some((name) => dates[name]);
  fill(byId("scope-found"));
  enter("");
  byId("scope").showModal();
}

/** Close the picker with its dates, and with `place` in the place of the earlier one. */
function apply(place) {
  if (!byId("scope").firstElementChild.reportValidity()) return;
  const [since, until, at] = DATES.map((name) => byId(`scope-${name}`).value);
  const earlier = Array.isArray(scope.where) ? {} : scope.where;
  choose({ where: { ...earlier, ...place, date: period(since, until) }, at });
  byId("scope").close();
  byId("question").focus();
  say(parts(scope).map(({ label }) => label).join(". ") || "All documents");
}

function enter(path) {
  folder = path;
  byId("scope-search").value = "";
  byId("scope-search").placeholder = path ? `Search in ${path}` : "Search sources, folders and documents";
  return browse();
}

const browse = () => load(byId("scope-found"), "Looking", listing);

async function listing(signal) {
  const search = byId("scope-search").value.trim();
  const { folders, documents, total, under } = await get("v1/tree", { folder, search, limit: SHOWN }, signal);
  const go = (path) => async () => (await enter(path)) && byId("scope-found").querySelector("li button")?.focus();
  const inFolder = (path) => ({ document: path ? { prefix: path } : null });
  const rows = [
    !search && choice("folder", folder ? `All of ${folder}` : "All documents", count(under, "document"), inFolder(folder)),
    folders.map(({ path, documents: held }) => {
      const detail = [search && path, count(held, "document")].filter(Boolean).join(" · ");
      const opener = iconButton("forward", `Look inside ${path}`, go(path));
      return choice("folder", path.split("/").at(-2) || path, detail, inFolder(path), opener);
    }),
    documents.map((one) => choice("file", titleOf(one), one.document, { document: one.document })),
  ];
  if (search) say(`${number(total)} found.`);
  return [
    folder && button(".quiet", go(folder.replace(/[^/]*\/$/, "")), icon("back"), "Up one folder"),
    h("ul", { "aria-label": "Sources, folders and documents" }, rows),
    search && !total && h("p.hint", {}, "Nothing that you may read has that name."),
    total > SHOWN && h("p.hint", {}, `The first ${SHOWN} of ${number(total)}. Type more of a name to find the rest.`),
  ];
}

function choice(kind, name, detail, place, opener) {
  const lines = [h("span.source-title", { dir: "auto" }, name), h("span.source-place", { dir: "auto" }, detail)];
  const chooser = button(".source", () => apply({ source: null, ...place }), icon(kind), h("span.source-words", {}, lines));
  return h("li", {}, chooser, opener);
}
