// What changed from one version to the next, from the server's unified diff.

import { get } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { empty, warning } from "../shared/states.js";
import { changedWords } from "./words.js";

const MOST_LINES = 5000; // More than anyone reads here, and few enough to lay out at once.
const PATIENCE = 1000; // Milliseconds for comparing words. After that, whole lines are marked.
const KINDS = { "+": ["ins", "Added: "], "-": ["del", "Removed: "] };

export async function changes(shown, earlier, signal) {
  const { diff } = await get("v1/document", { id: shown.document, version: shown.version, diff: earlier }, signal);
  if (!diff) return empty("The text is the same", `Version ${earlier} differs only in its title, address or metadata.`);
  const lines = diff.trimEnd().split("\n").slice(2); // The first two name the versions.
  const counted = (sign) => count(lines.filter((line) => line[0] === sign).length, "line");
  const message = `These are the first ${count(MOST_LINES, "line")}. \`openbook show\` with --diff prints them all.`;
  return [
    h("p.hint", {}, `Since version ${earlier}: ${counted("+")} added, ${counted("-")} removed.`),
    h("div.diff", {}, rows(lines.slice(0, MOST_LINES))),
    lines.length > MOST_LINES && warning({ message }),
  ];
}

/** Removed lines are compared with the added ones that follow them, all together, since a paragraph may wrap anew. */
function rows(lines) {
  const deadline = Date.now() + PATIENCE;
  const words = lines.map((line) => line.slice(1));
  for (const { 0: both, 1: removed, index } of lines.map((line) => line[0] ?? " ").join("").matchAll(/(-+)\++/g)) {
    const [middle, end] = [index + removed.length, index + both.length];
    const marked = changedWords(words.slice(index, middle), words.slice(middle, end), deadline);
    if (marked) words.splice(index, both.length, ...marked);
  }
  return lines.map((line, at) => row(line, words[at]));
}

function row(line, words) {
  if (line[0] === "@") return h("div.hunk", {}, `Line ${line.match(/\+(\d+)/)?.[1] ?? 1}`);
  const [tag, spoken] = KINDS[line[0]] ?? ["div"];
  return h(`${tag}.line`, {}, spoken && h("span.unseen", {}, spoken), words);
}
