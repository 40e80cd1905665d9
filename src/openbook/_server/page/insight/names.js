// What the stages and the outcomes of a question are called on the page.

import { h } from "../shared/dom.js";
import { address } from "./address.js";

const STAGES = {
  keyword: "Keyword search",
  vector: "Vector search",
  fuse: "Fusion",
  rerank: "Reranking",
  follow: "Following links",
  query: "Table query",
  step: "Further step",
  correct: "Corrections",
  context: "Context",
  draft: "Drafting",
  check: "Checking",
};

export const stageName = (name) => STAGES[name] ?? name;

export const OUTCOMES = {
  answered: { tone: "good", label: "Answered" },
  unsure: { tone: "plain", label: "Unsure" },
  refused: { tone: "warn", label: "Refused" },
  failed: { tone: "bad", label: "Failed" },
  searched: { tone: "plain", label: "Search" },
};

export const tag = (tone, name) => h(`span.tag.${tone}`, {}, name);

/** How it ended, and what its asker thought of that. */
export function tags({ outcome, verdict }) {
  const { tone, label } = OUTCOMES[outcome];
  return [tag(tone, label.toLowerCase()), verdict && [" ", tag(verdict === "up" ? "good" : "bad", `${verdict}voted`)]];
}

export const traceLink = (id, question) => h("a.link.clamped", { href: address(id), dir: "auto" }, question);
