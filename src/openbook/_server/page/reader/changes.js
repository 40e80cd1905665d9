// What changed from one version to the next, from the server's unified diff.

import { get } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { empty, warning } from "../shared/states.js";

const MOST_LINES = 5000; // More than anyone reads here, and few enough to lay out at once.
const KINDS = { "+": ["ins", "Added: "], "-": ["del", "Removed: "] };

export async function changes(shown, earlier, signal) {
  const { diff } = await get("v1/document", { id: shown.document, version: shown.version, diff: earlier }, signal);
  if (!diff) return empty("The text is the same", `Version ${earlier} differs only in its title, address or metadata.`);
  const lines = diff.trimEnd().split("\n").slice(2); // The first two name the versions.
  const counted = (sign) => count(lines.filter((line) => line[0] === sign).length, "line");
  const message = `These are the first ${count(MOST_LINES, "line")}. \`openbook show\` with --diff prints them all.`;
  return [
    h("p.hint", {}, `Since version ${earlier}: ${counted("+")} added, ${counted("-")} removed.`),
    h("div.diff", {}, lines.slice(0, MOST_LINES).map(row)),
    lines.length > MOST_LINES && warning({ message }),
  ];
}

function row(line) {
  if (line[0] === "@") return h("div.hunk", {}, `Line ${line.match(/\+(\d+)/)?.[1] ?? 1}`);
  const [tag, spoken] = KINDS[line[0]] ?? ["div"];
  return h(`${tag}.line`, {}, spoken && h("span.unseen", {}, spoken), line.slice(1));
}
