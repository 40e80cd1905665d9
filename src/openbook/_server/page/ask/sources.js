// What an answer rests on: its citations, and the passages that the search found.

import * as reader from "../reader/panel.js";
import { button, h } from "../shared/dom.js";

export function sources(citations) {
  const cards = citations.map((citation, index) => card(citation, h("span.cite", {}, index + 1)));
  return h("ol.sources", { "aria-label": "Sources" }, cards);
}

export function passages(hits, title) {
  const cards = hits.map((hit) => card(hit, null, h("span.source-text", { dir: "auto" }, hit.text)));
  return h("details.passages", {}, h("summary", {}, `${title} (${hits.length})`), h("ol.sources", {}, cards));
}

function card(span, badge, excerpt) {
  const place = [span.document, span.page && `page ${span.page}`].filter(Boolean).join(" · ");
  const words = h(
    "span.source-words",
    {},
    h("span.source-title", { dir: "auto" }, span.title ?? span.document),
    h("span.source-place", { dir: "auto" }, place),
    excerpt,
  );
  return h("li", {}, button(".source", (event) => reader.open(span, event.currentTarget), badge, words));
}
