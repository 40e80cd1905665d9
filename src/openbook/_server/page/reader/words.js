// Which words differ between some lines and those that took their place.

import { h } from "../shared/dom.js";
import { diffArrays } from "../vendor/diff.js";

// A figure such as 1,200.50 is one word. In the scripts that have no spaces, a character is.
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|\p{N}+(?:[.,]\p{N}+)*|[\p{L}\p{M}]+|\S/gu;
const LEAST_KEPT = 0.3; // Of the shorter side's words. With fewer in common it is a new text, and marks are only noise.

/** The content of each line, `before` and then `after`, with the changed words in bold. Or null, to mark none. */
export function changedWords(before, after, deadline) {
  if (Date.now() > deadline) return null;
  const sides = [before, after].map((lines) => lines.map((line) => [...line.matchAll(WORD)]));
  const [old, now] = sides.map((lines) => lines.flat().map((word) => word[0]));
  const parts = diffArrays(old, now, { timeout: deadline - Date.now() });
  const kept = parts?.reduce((sum, part) => sum + (part.added || part.removed ? 0 : part.count), 0);
  if (!parts || kept < LEAST_KEPT * Math.min(old.length, now.length)) return null;
  return [[before, "removed", "added"], [after, "added", "removed"]].flatMap(([lines, own, other], side) => {
    const changed = parts.flatMap((part) => (part[other] ? [] : Array(part.count).fill(part[own]))).values();
    return lines.map((line, at) => marked(line, sides[side][at], changed));
  });
}

/** `changed` tells of each word in turn. Changed words that stand side by side get one mark. */
function marked(line, words, changed) {
  const spans = [];
  let isOpen = false;
  for (const word of words) {
    const isChanged = changed.next().value;
    if (isChanged && !isOpen) spans.push([word.index]);
    if (isChanged) spans.at(-1)[1] = word.index + word[0].length;
    isOpen = isChanged;
  }
  const edges = [0, ...spans.flat(), line.length];
  return edges.slice(1).map((to, at) => (at % 2 ? h("b", {}, line.slice(edges[at], to)) : line.slice(edges[at], to)));
}
