// An answer's text. It is built from the checked sentences, so a "[1]" inside a document can't pose as a citation.

import * as reader from "../reader/panel.js";
import { h, outsideLink } from "../shared/dom.js";
import { CORRECTIONS, titleOf } from "../shared/format.js";
import { blocks, phrase, startsBlock } from "../shared/markdown.js";

const UNSUPPORTED = "No passage that was found backs this sentence.";
const UNCHECKED = "This sentence could not be checked. Compare it with its source yourself.";

export function sentences(all, citations) {
  const made = [];
  let paragraph = null;
  for (const sentence of all) {
    const kind = `sentence.${verdictOf(sentence)}`;
    const worked = sentence.calculation ? h("span.tag.plain", { title: "How it follows" }, sentence.calculation) : null;
    const marks = h("span.marks", {}, numbersOf(sentence, citations), worked, doubtOf(sentence, citations));
    const link = isCorrection(sentence, citations) ? outsideLink : null;
    if (startsBlock(sentence.text) || sentence.text.includes("\n")) {
      const block = h(`div.${kind}`, {}, blocks(sentence.text, { link }));
      let last = block.lastChild;
      while (last?.matches("ul, ol, li, blockquote")) last = last.lastChild;
      (last?.matches("p") ? last : block).append(marks);
      made.push(block);
      paragraph = null;
    } else {
      if (!paragraph) made.push((paragraph = h("p", { dir: "auto" })));
      paragraph.append(h(`span.${kind}`, {}, phrase(sentence.text, { link }), marks), " ");
    }
  }
  return made;
}

// Only an admin's own words may lead away. A document, or a model that it sways, could put anything in an address.
const isCorrection = ({ text, citations: [index] }, citations) =>
  citations[index]?.document.startsWith(CORRECTIONS) && citations[index].quote === text;

const verdictOf = ({ supported, unchecked }) => (supported ? "supported" : unchecked ? "unchecked" : "unsupported");

function doubtOf(sentence, citations) {
  if (sentence.supported) return null;
  if (!sentence.unchecked) return h("span.tag.warn", { title: UNSUPPORTED }, "unsupported");
  const isPictured = sentence.citations.some((index) => citations[index]?.figure);
  return h("span.tag.plain", { title: UNCHECKED }, isPictured ? "from a picture, not checked" : "not checked");
}

function numbersOf(sentence, citations) {
  return sentence.citations.map((index) => {
    const citation = citations[index];
    if (!citation) return h("span.cite", {}, index + 1);
    const label = `Source ${index + 1}: ${titleOf(citation)}${citation.figure ? `, picture ${citation.figure}` : ""}`;
    const onclick = (event) => reader.open(citation, event.currentTarget);
    return h("button.cite", { type: "button", "aria-label": label, title: label, onclick }, index + 1);
  });
}
