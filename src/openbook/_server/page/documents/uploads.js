// Files that are dropped or chosen. They go one at a time, since the book takes one writer at a time.

import { byId, fill, h, say } from "../shared/dom.js";
import { size } from "../shared/format.js";
import { session } from "../shared/session.js";
import { droppedFiles } from "./dropped.js";
import { runJob, summary, summaryTag } from "./jobs.js";

export const FOLDER = "uploads/";

let queue = Promise.resolve();
let pending = 0;
let changed;

export function startUploads(onChange) {
  changed = onChange;
  const picker = byId("files");
  byId("choose").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    enqueue([...picker.files].map((file) => ({ path: file.name, file })));
    picker.value = ""; // Or choosing the same file again would be no change.
  });
  // The whole tab takes a drop, or a near miss would make the browser leave the page for the file.
  const isOurs = (event) => !byId("documents").hidden && event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!isOurs(event)) return;
    event.preventDefault();
    byId("drop").classList.add("over");
  });
  addEventListener("dragleave", () => byId("drop").classList.remove("over"));
  addEventListener("drop", async (event) => {
    if (!isOurs(event)) return;
    event.preventDefault();
    byId("drop").classList.remove("over");
    enqueue(await droppedFiles(event.dataTransfer));
  });
  addEventListener("beforeunload", (event) => pending && event.preventDefault());
}

function enqueue(files) {
  const allow = byId("allow").value.split(",").map((name) => name.trim()).filter(Boolean);
  if (!pending) fill(byId("uploads"));
  for (const one of files) {
    const state = h("span.state", {}, h("span.hint", {}, "Waiting"));
    const words = h("span.row-words", {}, h("span.row-title", { dir: "auto" }, one.path));
    byId("uploads").append(h("li", {}, words, state));
    pending++;
    queue = queue.then(async () => {
      const report = await send(one, allow, state);
      const problems = [...report.failed, ...report.skipped, ...report.warnings];
      for (const problem of problems) words.append(explanation(problem, FOLDER + one.path));
      fill(state, summaryTag(report));
      say(`${one.path}: ${summary(report)}.`);
      if (--pending === 0) changed();
    });
  }
}

/** Always gives a report, so one bad file never stops the rest. */
async function send({ path, file, skipped }, allow, state) {
  const only = (problems) => ({ failed: [], skipped: [], warnings: [], ...problems });
  const most = session.me.limits.upload_bytes;
  if (skipped) return only({ skipped: [{ message: skipped }] });
  if (file.size > most) {
    const message = `It holds ${size(file.size)}, and an upload at most ${size(most)}. Add it with \`openbook add\`.`;
    return only({ failed: [{ message }] });
  }
  try {
    return await runJob(state, "sending", "v1/upload", { query: { id: FOLDER + path, allow, stream: true }, file });
  } catch (error) {
    return only({ failed: [error] });
  }
}

function explanation({ document, message }, id) {
  return h("span.hint", {}, document && document !== id ? `${document}: ${message}` : message);
}
