// For admins: the book's size, what could not be read, and its sources.

import { get } from "../shared/api.js";
import { button, byId, fill, h, say } from "../shared/dom.js";
import { count, moment, number, size } from "../shared/format.js";
import { load, warning } from "../shared/states.js";
import { runJob, summary, summaryTag } from "./jobs.js";
import { editReaders } from "./readers.js";
import { clearButton } from "./removal.js";
import { FOLDER } from "./uploads.js";

const MOST_PROBLEMS = 200; // Of one kind. A sync of a large drive can skip thousands of pictures.

const syncs = new Map(); // Each source's progress or last outcome, which outlives a redraw.

export function showHealth(onChange) {
  return load(byId("sources"), "", async (signal) => {
    const status = await get("v1/status", {}, signal);
    const counts = [count(status.documents, "document"), count(status.chunks, "chunk"), size(status.bytes)];
    byId("holdings").textContent = counts.join(" · ");
    const message = `${count(status.unembedded, "chunk")} can be found only by keywords until the next sync.`;
    fill(
      byId("problems"),
      status.unembedded > 0 && warning({ message }),
      problems("bad", "Could not be read", status.failed, onChange),
      problems("warn", "Warnings", status.warnings, onChange),
      problems("plain", "Skipped", status.skipped, onChange),
    );
    // The "direct" source only holds what was uploaded or added one by one, and has nothing to sync.
    const rows = status.sources.filter((one) => one.kind !== "direct").map((one) => source(one, onChange));
    if (!rows.length) return null;
    return [h("div.section-head", {}, h("h2", {}, "Sources")), h("ul.rows.card", { "aria-label": "Sources" }, rows)];
  });
}

function problems(tone, title, all, onChange) {
  if (!all.length) return null;
  const rows = all.slice(0, MOST_PROBLEMS).map(({ document, code, message }) => {
    const name = document && h("span.row-title", { dir: "auto" }, document);
    // A source's problem goes when its file is mended. An upload's would stay for ever.
    const clear = tone !== "warn" && document?.startsWith(FOLDER) && clearButton(document, onChange);
    const review = code === "held" && button("", () => editReaders(document, onChange), "Review");
    return h("li", {}, h("span.row-words", {}, name, h("span.hint", {}, message)), h("code", {}, code), clear, review);
  });
  const rest = all.length - rows.length;
  return h(
    "details.card.problems",
    { open: tone === "bad" },
    h("summary", {}, title, " ", h(`span.tag.${tone}`, {}, number(all.length))),
    h("ul.rows", {}, rows, rest > 0 && h("li.hint", {}, `And ${number(rest)} more. \`openbook status\` lists them.`)),
  );
}

function source({ name, kind, documents, allow, last_sync }, onChange) {
  if (!syncs.has(name)) syncs.set(name, h("span.state"));
  const state = syncs.get(name);
  const readers = allow.map((names) => names.join(" or ") || "the owner").join(", and ");
  const synced = last_sync ? `synced ${moment(last_sync)}` : "never synced to its end";
  const facts = [kind, count(documents, "document"), readers && `for ${readers}`, synced].filter(Boolean).join(" · ");
  const start = button("", () => sync(name, state, onChange), "Sync");
  start.ariaLabel = `Sync ${name}`;
  const words = h("span.row-words", {}, h("span.row-title", { dir: "auto" }, name), h("span.hint", {}, facts));
  return h("li", {}, words, state, kind !== "own" && start); // Only its own program can open a user's `Source`.
}

async function sync(name, state, onChange) {
  if (state.querySelector("progress")) return;
  try {
    const report = await runJob(state, "listing", "v1/sync", { json: { name, stream: true } });
    fill(state, summaryTag(report));
    say(`${name}: ${summary(report)}.`);
  } catch (error) {
    fill(state, h("span.fault", { role: "alert" }, error.message));
  }
  const hadFocus = state.parentElement.contains(document.activeElement);
  await onChange();
  if (hadFocus) state.nextElementSibling?.focus();
}
