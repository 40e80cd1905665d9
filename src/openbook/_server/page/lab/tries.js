// The settings that were tried on one question, newest first, so that they can be compared.

import { button, h, table } from "../shared/dom.js";
import { capitalized } from "../shared/format.js";

export function tries(rows, again) {
  const cells = rows.map(({ settings, chunks, answer }, index) => [
    capitalized(settings.method),
    settings.size,
    settings.overlap,
    chunks,
    answer?.rank ? [`#${answer.rank} `, !answer.whole && h("span.tag.warn", {}, "split")] : "not found",
    index === 0 ? h("span.hint", {}, "Shown") : button(".link", () => again(settings), "Show"),
  ]);
  const headings = ["Method", "Size", "Overlap", "Chunks", "Answer's rank", h("span.unseen", {}, "Show")];
  return h("section.card.panel", {}, h("h2", {}, "Tried so far"), table("Tried so far", headings, cells));
}
