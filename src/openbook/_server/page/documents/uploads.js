// Files that are dropped or chosen. The server first says which of them count. Then they go one at a time, since the
// book takes one writer at a time. The server declines any that would change who reads a document, until we agree.

import { post } from "../shared/api.js";
import { byId, fill, h, say } from "../shared/dom.js";
import { namesIn } from "../shared/fields.js";
import { count, readersOf, size } from "../shared/format.js";
import { modal } from "../shared/modal.js";
import { session } from "../shared/session.js";
import { chosenFiles, droppedFiles } from "./dropped.js";
import { runJob, summary, summaryTag } from "./jobs.js";
import { clearOutcome } from "./outcome.js";

export const FOLDER = "uploads/";

let queue = Promise.resolve();
let pending = 0;
let changed;

export function startUploads(onChange) {
  changed = onChange;
  for (const [choose, picker] of [["choose", "files"], ["choose-folder", "folder-files"]].map((ids) => ids.map(byId))) {
    choose.addEventListener("click", () => picker.click());
    picker.addEventListener("change", () => {
      enqueue(chosenFiles(picker));
      picker.value = ""; // Or choosing the same file again would be no change.
    });
  }
  // The whole tab takes a drop, or a near miss would make the browser leave the page for the file.
  const isOurs = (event) => !byId("documents").hidden && event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!isOurs(event)) return;
    event.preventDefault();
    byId("drop").classList.add("over");
  });
  addEventListener("dragleave", () => byId("drop").classList.remove("over"));
  addEventListener("drop", (event) => {
    if (!isOurs(event)) return;
    event.preventDefault();
    byId("drop").classList.remove("over");
    enqueue(droppedFiles(event.dataTransfer));
  });
  addEventListener("beforeunload", (event) => pending && event.preventDefault());
}

function enqueue(files) {
  const allow = namesIn(byId("allow"));
  clearOutcome();
  if (!pending++) fill(byId("uploads"));
  const note = h("li.hint", {}, "Looking at the files");
  byId("uploads").append(note);
  queue = queue.then(async () => {
    try {
      await upload(await files, allow, note);
    } catch (error) {
      fill(note, h("span.fault", { role: "alert" }, `Nothing was uploaded. ${error.message}`));
    }
    if (--pending === 0) changed();
  });
}

async function upload(files, allow, note) {
  const byPath = new Map(files.map((one) => [one.path, one]));
  const ignoring = files.filter(({ path }) => path.split("/").at(-1) === ".gitignore");
  const gitignores = Object.fromEntries(await Promise.all(ignoring.map(async ({ path, read }) => [path, await (await read()).text()])));
  const plan = await post("v1/upload/plan", { paths: [...byPath.keys()], gitignores });

  let rows = plan.paths.map((path) => {
    const state = h("span.state", {}, h("span.hint", {}, "Waiting"));
    const words = h("span.row-words", {}, h("span.row-title", { dir: "auto" }, path));
    note.before(h("li", {}, words, state));
    return { ...byPath.get(path), state, words, allow, agreed: "none" };
  });
  fill(note, files.length ? `Left out: ${count(plan.left_out, "hidden, temporary or ignored file")}.` : "The folder is empty.");
  if (rows.length && !plan.left_out) note.remove();
  while (rows.length) {
    const declined = [];
    for (const row of rows) {
      const { changes, agreement, ...report } = await send(row);
      if (changes) {
        declined.push({ ...row, changes, agreement });
        fill(row.state, h("span.tag.warn", {}, "Not uploaded"));
      } else await showReport(row, report);
    }
    const choice = declined.length ? await askAbout(declined) : null;
    rows = choice ? declined.map(choice) : [];
  }
}

async function showReport({ path, state, words }, report) {
  const problems = [...report.failed, ...report.skipped, ...report.warnings];
  if (report.added || report.updated || report.unchanged) words.append(await readersNow(FOLDER + path));
  for (const problem of problems) words.append(explanation(problem, FOLDER + path));
  fill(state, summaryTag(report));
  say(`${path}: ${summary(report)}.`);
}

/** Resolves to a function that makes a row's next try, or to nothing. */
function askAbout(rows) {
  const changes = rows.flatMap((row) => row.changes);
  const lines = changes.map(({ document, before, after, by_file }) =>
    h(
      "li",
      { dir: "auto" },
      h("code", {}, document),
      h("p", {}, `From ${readersOf(before)} to `, h("strong", {}, readersOf(after))),
      by_file && h("p.hint", {}, "The file names other readers, in its own ", h("code", {}, "allow"), "."),
    ),
  );
  // Only the field's names can be left out. What would change even so is asked about again.
  const canKeep = rows.some((row) => row.allow.length && !row.changes.some((one) => one.by_file));
  return modal({
    title: "Change who may read?",
    content: [
      h("p", {}, `${count(changes.length, "document")} ${changes.length === 1 ? "is" : "are"} already in the book, with other readers.`),
      h("ul.changing", { tabindex: "0", "aria-label": "Changes of readers" }, lines),
    ],
    actions: [
      canKeep && { label: "Keep the readers", run: () => (row) => ({ ...row, allow: [], agreed: "none" }) },
      { label: "Change the readers", kind: ".primary", run: () => (row) => ({ ...row, agreed: row.agreement }) },
    ].filter(Boolean),
  });
}

/** Gives a report, or the changes that need a yes. It never throws, so one bad file never stops the rest. */
async function send({ path, read, allow, agreed, state }) {
  try {
    const [file, most] = [await read(), session.me.limits.upload_bytes];
    if (file.size > most) {
      throw new Error(`It holds ${size(file.size)}, and an upload at most ${size(most)}. Add it with \`openbook add\`.`);
    }
    return await runJob(state, "sending", "v1/upload", { query: { id: FOLDER + path, allow, agreed, stream: true }, file });
  } catch (error) {
    return error.code === "readers_would_change" ? error : { failed: [error], skipped: [], warnings: [] };
  }
}

/** Not just the field's names: a file may name readers of its own. */
async function readersNow(id) {
  const words = await post("v1/allow/plan", { path: id }).then(
    ({ shares }) => `For ${shares.map((share) => readersOf(share.readers)).join("; or ")}`,
    (error) => error.message,
  );
  return h("span.hint", { dir: "auto" }, words);
}

function explanation({ document, message }, id) {
  return h("span.hint", {}, document && document !== id ? `${document}: ${message}` : message);
}
