// For admins: the book's size, and what could not be read.

import { get } from "../shared/api.js";
import { button, byId, h } from "../shared/dom.js";
import { count, number, size } from "../shared/format.js";
import { load, warning, worded } from "../shared/states.js";
import { editReaders } from "./readers.js";
import { clearButton } from "./removal.js";
import { FOLDER } from "./uploads.js";

const MOST_PROBLEMS = 200; // Of one kind. A sync of a large drive can skip thousands of pictures.

export function showHealth(onChange) {
  return load(byId("problems"), "", async (signal) => {
    const status = await get("v1/status", {}, signal);
    const counts = [count(status.documents, "document"), count(status.chunks, "chunk"), size(status.bytes)];
    byId("holdings").textContent = counts.join(" · ");
    const message = `${count(status.unembedded, "chunk")} can be found only by keywords until they are embedded.`;
    return [
      status.unembedded > 0 && warning({ message }),
      problems("bad", "Could not be read", status.failed, onChange),
      problems("warn", "Warnings", status.warnings, onChange),
      problems("plain", "Skipped", status.skipped, onChange),
    ];
  });
}

function problems(tone, title, all, onChange) {
  if (!all.length) return null;
  const rows = all.slice(0, MOST_PROBLEMS).map(({ document, code, message }) => {
    const name = document && h("span.row-title", { dir: "auto" }, document);
    // A source's problem goes when its file is mended. An upload's would stay for ever.
    const clear = tone !== "warn" && document?.startsWith(FOLDER) && clearButton(document, onChange);
    const review = code === "held" && button("", () => editReaders(document, onChange), "Review");
    return h("li", {}, h("span.row-words", {}, name, h("span.hint", {}, worded(message))), h("code", {}, code), clear, review);
  });
  const rest = all.length - rows.length;
  return h(
    "details.card.problems",
    { open: tone === "bad" },
    h("summary", {}, title, " ", h(`span.tag.${tone}`, {}, number(all.length))),
    h("ul.rows", {}, rows, rest > 0 && h("li.hint", {}, `And ${number(rest)} more. \`openbook status\` lists them.`)),
  );
}
