// Files that are dropped or chosen. The server first says which of them count, and whose access they would change.
// Then they go one at a time, since the book takes one writer at a time.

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

/** A batch is planned only in its turn, since the one before it may change what is known. */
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
  const plan = await post("v1/upload/plan", { paths: [...byPath.keys()], under: FOLDER, gitignores, allow });
  const changing = plan.files.filter((one) => one.before);
  const choice = changing.length ? await askAbout(changing, allow) : "change";
  if (!choice) return fill(note, "Nothing was uploaded.");

  const rows = plan.files.map(({ path, before }) => {
    const state = h("span.state", {}, h("span.hint", {}, "Waiting"));
    const words = h("span.row-words", {}, h("span.row-title", { dir: "auto" }, path));
    note.before(h("li", {}, words, state));
    return { path, state, words, allow: before && choice === "keep" ? [] : allow };
  });
  fill(note, files.length ? `Left out: ${count(plan.left_out, "hidden, temporary or ignored file")}.` : "The folder is empty.");
  if (rows.length && !plan.left_out) note.remove();
  for (const { path, state, words, allow } of rows) {
    const report = await send(byPath.get(path), allow, state);
    const problems = [...report.failed, ...report.skipped, ...report.warnings];
    if (report.added || report.updated || report.unchanged) words.append(await readersNow(FOLDER + path));
    for (const problem of problems) words.append(explanation(problem, FOLDER + path));
    fill(state, summaryTag(report));
    say(`${path}: ${summary(report)}.`);
  }
  return null;
}

/** Resolves to "keep", to "change", or to nothing. */
function askAbout(changing, allow) {
  const one = changing.length === 1;
  const lines = changing.map(({ path, before, readers }) =>
    h("li", { dir: "auto" }, h("code", {}, FOLDER + path), h("p", {}, `From ${readersOf(before)} to `, h("strong", {}, readersOf(readers)))),
  );
  return modal({
    title: "Change who may read?",
    content: [
      h("p", {}, `${count(changing.length, "file")} ${one ? "is" : "are"} already in the book, with other readers.`),
      h("ul.changing", { tabindex: "0", "aria-label": "Changes of readers" }, lines),
    ],
    actions: [
      // With no names given, the change comes from a failed upload that named some, and can't be kept back.
      allow.length > 0 && { label: "Keep the readers", run: () => "keep" },
      { label: "Change the readers", kind: ".primary", run: () => "change" },
    ].filter(Boolean),
  });
}

/** Always gives a report, so one bad file never stops the rest. */
async function send({ path, read }, allow, state) {
  try {
    const [file, most] = [await read(), session.me.limits.upload_bytes];
    if (file.size > most) {
      throw new Error(`It holds ${size(file.size)}, and an upload at most ${size(most)}. Add it with \`openbook add\`.`);
    }
    return await runJob(state, "sending", "v1/upload", { query: { id: FOLDER + path, allow, stream: true }, file });
  } catch (error) {
    return { failed: [error], skipped: [], warnings: [] };
  }
}

/** Not what the plan said: a file may name readers of its own. */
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
