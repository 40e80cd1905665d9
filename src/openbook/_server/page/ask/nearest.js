// What a refusal offers to read. These get no numbers and not the answer's type, so that none is taken for an answer.

import * as reader from "../reader/panel.js";
import { button, h } from "../shared/dom.js";
import { titleOf } from "../shared/format.js";
import { icon } from "../shared/icons.js";
import { blocks } from "../shared/markdown.js";

const OPENING_HEADINGS = /^(?:\s*#{1,6} .*\n)+/;
const columnsOf = (header) => header.match(/(?<!\\)\|/g).length - 1;

export function nearest(passages) {
  const label = "Nearest passages";
  const title = h("h3", {}, label, h("span", {}, " (not an answer)"));
  return h("section.nearest", { "aria-label": label }, title, h("ol", {}, passages.map(card)));
}

function card(passage) {
  const [, path, header] = passage.section.match(/^(.*?)(?:(?:^| > )(\|.*))?$/s); // It may end in a table's header.
  const headings = path.split(" > ").filter(Boolean);
  const text = header ? `${header}\n|${" --- |".repeat(columnsOf(header))}\n${passage.quote}` : passage.quote;
  const place = [passage.document, passage.page && `page ${passage.page}`].filter(Boolean).join(" · ");
  const words = h(
    "span.source-words",
    {},
    h("span.source-title", { dir: "auto" }, headings.join(" › ") || titleOf(passage)),
    h("span.source-place", { dir: "auto" }, place),
  );
  const opener = button(".source", () => reader.open(passage, opener), icon("file"), words);
  const from = headings.length ? text.match(OPENING_HEADINGS)?.[0].length : 0; // The title gives them.
  // A click that ends a selection is for copying.
  const onclick = () => getSelection().isCollapsed && opener.click();
  return h("li", {}, opener, h("div.prose", { onclick }, blocks(text, { from })));
}
