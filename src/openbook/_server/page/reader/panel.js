// The panel in which a document opens: beside the page on a wide screen, and over it on a narrow one.

import { get } from "../shared/api.js";
import { button, byId, fill, h, outsideLink, say } from "../shared/dom.js";
import { moment, readersOf, titleOf } from "../shared/format.js";
import { icon } from "../shared/icons.js";
import { empty, load } from "../shared/states.js";
import { addStep, onBack, spendStep } from "./back.js";
import { changes } from "./changes.js";
import { cited } from "./figures.js";
import { linked } from "./links.js";
import { pages } from "./pages.js";
import { reveal } from "./scrolling.js";
import { text } from "./text.js";

const covering = matchMedia("(max-width: 960px)"); // As in reader.css.
const NOT_HERE = "Not in this book, or not open to you";
let opener = null;
let trail = []; // The span that was opened, and then each that a link led to.

export function start() {
  byId("reader-close").append(icon("close"));
  byId("reader-close").addEventListener("click", close);
  byId("reader-back").append(icon("back"));
  byId("reader-back").addEventListener("click", goBack);
  onBack(() => !byId("reader").hidden, goBack);
  covering.addEventListener("change", keepFocusIn);
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !event.target.closest("dialog")) close();
  });
}

/** `span` is a citation, a hit or a listed document: `document`, and maybe `version`, `start`, `end` and `figure`. */
export function open(span, from = document.activeElement) {
  opener?.classList.remove("opened");
  opener = from;
  opener.classList.add("opened");
  byId("reader").hidden = false;
  keepFocusIn();
  opener.scrollIntoView({ block: "nearest" }); // The page has just become narrower, and so longer.
  addStep();
  trail = [{ span }];
  showLast();
}

async function showLast() {
  const last = trail.at(-1);
  byId("reader-back").hidden = trail.length < 2;
  byId("reader-title").textContent = titleOf(last.span);
  byId("reader-place").textContent = last.span.document;
  byId("reader-title").focus();
  fill(byId("reader-tools"));
  if ((await read(last.span, last.span.version)) && last.scrolled) byId("reader-body").scrollTop = last.scrolled;
}

/** Leave the last document of the trail, and say whether the panel is still open. */
function goBack() {
  if (trail.length < 2) close();
  else trail.pop();
  if (trail.length) showLast();
  return trail.length > 0;
}

async function follow(shown, { path, fragment }, link) {
  const last = trail.at(-1);
  let found = shown;
  let fault = NOT_HERE;
  try {
    if (path) found = await linked(shown.document, path);
  } catch (error) {
    [found, fault] = [null, error.message];
  }
  if (last !== trail.at(-1)) return;
  if (found) {
    last.scrolled = byId("reader-body").scrollTop;
    trail.push({ span: { document: found.document, version: found.version, title: found.title, fragment } });
    showLast();
  } else {
    if (!link.nextSibling?.matches?.(".tag")) link.after(h("span.tag.warn", {}, fault));
    say(fault);
  }
}

export function close() {
  if (byId("reader").hidden) return;
  const hadFocus = byId("reader").contains(document.activeElement);
  byId("reader").hidden = true;
  trail = [];
  spendStep();
  keepFocusIn();
  load(byId("reader-body"), "", () => null); // Stops what is loading.
  opener.classList.remove("opened");
  if (hadFocus) opener.focus();
}

function keepFocusIn() {
  byId("main").inert = byId("bar").inert = covering.matches && !byId("reader").hidden;
}

function read(span, version) {
  return display(async (signal) => {
    const shown = await get("v1/document", { id: span.document, version }, signal).catch((error) => {
      if (error.code !== "not_found") throw error;
    });
    if (!shown) return empty("This document can't be opened", "It was removed, or you may no longer read it.");
    // Offsets mean something only in the version that was cited.
    const quote = span.end !== undefined && shown.version === span.version ? span : null;
    const views = viewsOf(shown, quote, span.fragment);
    const hadFocus = byId("reader-tools").contains(document.activeElement);
    byId("reader-title").textContent = titleOf(shown);
    byId("reader-place").textContent = [shown.document, shown.metadata.date].filter(Boolean).join(" · ");
    fill(
      byId("reader-tools"),
      views.length > 1 && switcher(views),
      shown.versions.length > 1 && versionPicker(shown, (chosen) => read(span, chosen)),
      shown.versions.find((one) => one.version === shown.version)?.until && h("span.tag.warn", {}, "Not current"),
      h("a.link", { href: `#lab/${encodeURIComponent(shown.document)}` }, "Open in the chunk lab"),
      outsideLink(shown.uri, "Original", icon("outside")),
      shown.readers && h("p.hint.readers", { dir: "auto" }, `Readers: ${readersOf(shown.readers)}`),
    );
    if (hadFocus) byId("reader-tools").querySelector("select")?.focus();
    return views[0].build(signal);
  });
}

function viewsOf(shown, quote, fragment) {
  const previous = shown.versions.findLast((one) => one.version < shown.version);
  const asText = () => text(shown, quote, (target, link) => follow(shown, target, link), fragment);
  return [
    quote?.figure && { name: "Picture", build: (signal) => cited(shown, quote.figure, signal) },
    shown.pages.length > 0 && { name: "Page", build: (signal) => pages(shown, quote, signal).catch(orText) },
    { name: "Text", build: asText },
    previous && { name: "Changes", build: (signal) => changes(shown, previous.version, signal) },
  ].filter(Boolean);

  // Slides and scans have pages too, and only the server knows which documents it can draw.
  function orText(error) {
    if (error.code !== "no_page") throw error;
    const switches = byId("reader-tools").querySelector(".switcher");
    const tried = switches.querySelector('[aria-pressed="true"]');
    tried.nextSibling.ariaPressed = "true";
    tried.remove();
    switches.hidden = switches.children.length < 2;
    return asText();
  }
}

function switcher(views) {
  const buttons = views.map((view) => button("", () => choose(view), view.name));
  const press = (chosen) => buttons.forEach((one, at) => (one.ariaPressed = String(views[at] === chosen)));
  const choose = (view) => {
    press(view);
    display(view.build);
  };
  press(views[0]);
  return h("div.switcher", { role: "group", "aria-label": "View" }, buttons);
}

function versionPicker(shown, choose) {
  const options = shown.versions.toReversed().map(({ version, since }) =>
    h("option", { value: version, selected: version === shown.version }, `Version ${version}, ${moment(since)}`),
  );
  return h("select", { "aria-label": "Version", onchange: (event) => choose(Number(event.target.value)) }, options);
}

/** Resolves to false if something else has taken its place. */
async function display(build) {
  const isShown = await load(fill(byId("reader-body")), "Opening", build);
  if (isShown) reveal();
  return isShown;
}
