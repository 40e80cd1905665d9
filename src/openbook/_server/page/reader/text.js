// A document's text, with its pictures, and the quote marked. A long one opens around the quote and grows on request.

import { button, h } from "../shared/dom.js";
import { CORRECTIONS } from "../shared/format.js";
import { blocks, verbatim } from "../shared/markdown.js";
import { indexesOf } from "../shared/offsets.js";
import { empty } from "../shared/states.js";
import { framed } from "./figures.js";
import { linker, placeOf } from "./links.js";

const STRIDE = 40_000; // About fifteen printed pages, which a phone lays out at once.
const REACH = 4000; // How far to look for the end of a paragraph at which to stop.
const SETTINGS = { markdown: [blocks, "div"], text: [verbatim, "div.plain-text"] };
const AUTHORED = /\.(md|mdx|markdown)$/i; // There a line ends where the editor wrapped it. Elsewhere its end is meant.

/** `follow` is for `linker`. Without a quote, it opens at the heading that `fragment` names. */
export function text(shown, quote, follow, fragment) {
  if (!shown.text.trim()) return empty("This document has no text");
  const offsets = quote ? [quote.start, quote.end] : [0, 0];
  const indexes = indexesOf(shown.text, [...offsets, ...shown.figures.map((figure) => figure.start)]);
  const marked = offsets.map((offset) => indexes.get(offset));
  const stop = (near) => stopNear(shown.text, near);
  const syntax = shown.document.startsWith(CORRECTIONS) ? "markdown" : shown.syntax; // As in the answer that it gives.
  const [set, kind] = SETTINGS[syntax] ?? [verbatim, "div.source-code"];
  const target = fragment ? placeOf(shown.text, fragment) : -1;
  const link = linker(follow);
  const places = shown.figures.map((figure, at) => ({ index: indexes.get(figure.start), number: at + 1 }));
  const part = (from, to) => {
    const within = places.filter(({ index }) => from <= index && index < to);
    const inserts = within.map(({ index, number }) => ({ index, element: framed(shown, number) }));
    if (from <= target && target < to) inserts.push({ index: target, element: h("span.target") });
    inserts.sort((a, b) => a.index - b.index);
    return h(kind, { tabindex: -1 }, set(shown.text, { from, to, marked, inserts, link }));
  };

  const more = (label, next) =>
    button(".more", (event) => {
      const pieces = next().filter(Boolean);
      event.currentTarget.replaceWith(...pieces);
      pieces.find((piece) => piece.matches("div")).focus({ preventScroll: true });
    }, label);
  const earlier = (to) => {
    const from = stop(to - STRIDE);
    return to > 0 && more("Show earlier text", () => [earlier(from), part(from, to)]);
  };
  const later = (from) => {
    const to = stop(from + STRIDE);
    return from < shown.text.length && more("Show more text", () => [part(from, to), later(to)]);
  };

  const middle = Math.max(target, marked[0]);
  const [from, to] = [stop(middle - STRIDE), stop(middle + Math.min(marked[1] - marked[0], STRIDE) + STRIDE)];
  const lines = AUTHORED.test(shown.document) ? "" : ".lined";
  return h(`div.prose.document${lines}`, {}, earlier(from), part(from, to), later(to));
}

function stopNear(text, index) {
  if (index <= 0 || index >= text.length) return index <= 0 ? 0 : text.length;
  const ahead = text.slice(index, index + REACH);
  const gap = ["\n\n", "\n", " "].find((one) => ahead.includes(one));
  if (gap) return index + ahead.indexOf(gap) + gap.length;
  return text.codePointAt(index - 1) > 0xffff ? index + 1 : index;
}
