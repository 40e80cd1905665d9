// Turn a stretch of a text into nodes, with the quote marked and the pictures at their places.
//
// A `source` is { text, marked, inserts }. `marked` is a pair of indexes. `inserts` are in the order of the text, and
// each puts its `element` before its `index`. They are used up as the text is set.

import { h } from "./dom.js";

export function run(source, from, to) {
  const pieces = due(source, to).map(({ index, element }) => {
    const before = from;
    from = Math.max(from, index); // It may lie in markup, which makes no run.
    return [marking(source, before, from), element];
  });
  return [pieces, marking(source, from, to)];
}

/** Take the inserts that stand before `end`. */
export function due({ inserts }, end) {
  const later = inserts.findIndex(({ index }) => index >= end);
  return inserts.splice(0, later < 0 ? inserts.length : later);
}

/** `words` in place of the markup from `from` to `to`. */
export function standIn({ marked }, from, to, words) {
  return Math.max(from, marked[0]) < Math.min(to, marked[1]) ? h("mark", {}, words) : words;
}

function marking({ text, marked }, from, to) {
  if (from >= to) return null;
  const [start, end] = [Math.max(from, marked[0]), Math.min(to, marked[1])];
  if (start >= end) return text.slice(from, to);
  return [text.slice(from, start), h("mark", {}, text.slice(start, end)), text.slice(end, to)];
}
