// The Sources tab, for admins. Syncs run on the server, so this only asks how they stand, again and again.

import { get, isAbort } from "../shared/api.js";
import { byId, fill, say } from "../shared/dom.js";
import { failure, waiting, warning } from "../shared/states.js";
import { connect } from "./connect.js";
import { howToFill, startWelcome } from "./filling.js";
import { Row } from "./row.js";

const [BUSY, IDLE] = [1000, 5000]; // Milliseconds between two looks.
const NOT_SYNCING = { message: "This server runs no syncs. They wait for another server, or for `openbook sync --watch`." };

const rows = new Map(); // They outlive a refresh, and so do the focus and what is unfolded.
let [known, looking, timer, shown] = [null, null, null, null];

export function start() {
  startWelcome();
  byId("connect").addEventListener("click", async () => {
    const made = known && (await connect(known.kinds));
    if (made) changed(`Connected ${made.name}.`, made.warnings);
  });
  document.addEventListener("visibilitychange", refresh);
}

export function show() {
  fill(byId("source-outcome"));
  if (!known) fill(byId("source-state"), waiting("Looking at the sources"));
  return refresh();
}

function changed(words, problems = []) {
  const told = problems.map(({ document, message }) => warning({ message: document ? `${document}: ${message}` : message }));
  fill(byId("source-outcome"), told);
  say(words);
  return refresh();
}

async function refresh() {
  clearTimeout(timer);
  looking?.abort();
  if (byId("sources").hidden || document.hidden) return;
  const { signal } = (looking = new AbortController());
  try {
    known = await get("v1/sources", {}, signal);
    draw(known);
  } catch (error) {
    if (isAbort(error)) return;
    state(error.message, () => failure(error, refresh));
  }
  timer = setTimeout(refresh, known?.sources.some((one) => one.due || one.unembedded) ? BUSY : IDLE);
}

/** Only when it changes, so that an alert is spoken once and a link keeps its focus. */
function state(key, build) {
  if (shown !== key) fill(byId("source-state"), build());
  shown = key;
}

function draw({ sources, kinds, syncing, rules }) {
  byId("connect").disabled = false;
  state(`${sources.length > 0} ${syncing}`, () => [!syncing && warning(NOT_SYNCING), !sources.length && howToFill(kinds)]);
  for (const [name, row] of rows) {
    if (sources.some((one) => one.name === name)) continue;
    if (row.element.contains(document.activeElement)) byId("connect").focus();
    row.element.remove();
    rows.delete(name);
  }
  const list = byId("source-list");
  for (const [at, source] of sources.entries()) {
    if (!rows.has(source.name)) {
      rows.set(source.name, new Row(source, changed));
      list.insertBefore(rows.get(source.name).element, list.children[at] ?? null);
    }
    rows.get(source.name).update(source, Object.hasOwn(rules, source.name) ? rules[source.name] : 0);
  }
}
