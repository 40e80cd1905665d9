// One experiment: the answer's rank, a map of the chunks, and the text with its cuts.

import { h } from "../shared/dom.js";
import { capitalized, count } from "../shared/format.js";
import { indexesOf } from "../shared/offsets.js";
import { warning } from "../shared/states.js";

export function verdict({ answer, chunks }) {
  if (!answer) return `${count(chunks.length, "chunk")}, but no answer to follow.`;
  const place = answer.rank ? `ranks ${answer.rank} of ${chunks.length}` : "is not found";
  return answer.whole ? `The chunk that holds the answer ${place}.` : `A cut splits the answer. Its best part ${place}.`;
}

export function experiment(result, inputs) {
  const { answer, chunks } = result;
  const mean = Math.round(chunks.reduce((sum, chunk) => sum + chunk.tokens, 0) / (chunks.length || 1));
  const tone = !answer ? "plain" : answer.whole && answer.rank === 1 ? "good" : "warn";
  const text = h("div.cuts", { tabindex: 0, role: "region", "aria-label": "The text and its cuts" }, pieces(result));
  const reveal = (element) => element && text.scrollTo({ top: element.offsetTop - text.clientHeight / 3 });
  requestAnimationFrame(() => reveal(text.querySelector("mark")));
  const words = h(
    "div",
    {},
    h("h2", {}, verdict(result)),
    h("p.hint", {}, `${count(chunks.length, "chunk")} of ${count(mean, "token")} on average, headings included.`),
  );
  return h(
    "div.card.experiment",
    {},
    h("div.verdict", {}, h(`span.rank.${tone}`, { "aria-hidden": "true" }, answer ? placeOf(answer) : "?"), words),
    named(result, inputs),
    result.warnings.map(warning),
    map(result, (index) => reveal(text.querySelectorAll(".cut")[index])),
    h(
      "p.legend",
      {},
      h("span", {}, h("span.key.answer-key"), "Answer"),
      h("span", {}, h("span.key.shared"), "Overlap"),
      h("span", {}, h("span.cut", {}, "#2"), "A chunk starts, with its rank"),
    ),
    text,
  );
}

/** The fields may say something else by now. */
function named({ document, version }, { question, expect, method, size, overlap }) {
  const rows = [
    ["Document", `${document}, version ${version}`],
    ["Question", question],
    expect && ["Expected", expect],
    ["Cut", `${capitalized(method)}, size ${size}, overlap ${overlap}`],
  ];
  const pair = ([name, value]) => [h("dt", {}, name), h("dd", { dir: "auto" }, value)];
  return h("dl.inputs", {}, rows.filter(Boolean).map(pair));
}

const placeOf = ({ rank }) => (rank ? `#${rank}` : "–");
const partsOf = (answer) => answer?.parts.map(([start, end]) => ({ start, end })) ?? [];

/** The chunks in the order of the text, each as wide as it is long and as tall as it ranks. */
function map({ chunks, answer }, reveal) {
  const bars = chunks.map((chunk, index) => {
    const holds = partsOf(answer).some((part) => chunk.start < part.end && part.start < chunk.end);
    return h(holds ? "span.holds" : "span", {
      title: describe(chunk),
      onclick: () => reveal(index),
      "--length": chunk.end - chunk.start,
      "--height": 1 / Math.sqrt(chunk.rank ?? Infinity),
    });
  });
  const label = "The chunks in order. A taller bar ranks higher. The text below gives each rank.";
  return h("div.map", { role: "img", "aria-label": label, title: label }, bars);
}

/** Chunks overlap, so they can't nest as elements. The text is split at every edge instead. */
function pieces({ text, start, end, chunks, answer }) {
  const parts = partsOf(answer);
  const spans = [...chunks, ...parts];
  const inside = spans.flatMap((span) => [span.start, span.end]).filter((edge) => edge >= start && edge <= end);
  const edges = [...new Set([start, end, ...inside])].sort((a, b) => a - b);
  const indexes = indexesOf(text, edges.map((edge) => edge - start));
  return edges.slice(0, -1).map((from, at) => {
    const covers = (span) => span.start <= from && from < span.end;
    const words = text.slice(indexes.get(from - start), indexes.get(edges[at + 1] - start));
    const holders = chunks.filter(covers);
    const tint = holders.length > 1 ? ".shared" : holders.length ? [".even", ".odd"][chunks.indexOf(holders[0]) % 2] : "";
    const starting = holders.filter((chunk) => chunk.start === from);
    return [
      starting.map((chunk) => h("span.cut", { title: describe(chunk) }, placeOf(chunk))),
      h(`span.piece${tint}`, {}, parts.some(covers) ? h("mark", {}, words) : words),
    ];
  });
}

function describe({ rank, tokens, section }) {
  return [rank ? `Rank ${rank}` : "Not found", count(tokens, "token"), section].filter(Boolean).join(" · ");
}
