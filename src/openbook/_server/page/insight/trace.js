// One question, stage by stage: what each took, and what it passed on.

import { correcting } from "../corrections/offer.js";
import * as reader from "../reader/panel.js";
import { button, fill, h, table } from "../shared/dom.js";
import { count, dollars, duration, moment, number, percent } from "../shared/format.js";
import { icon } from "../shared/icons.js";
import { warning } from "../shared/states.js";
import { foldedSteps, stepList } from "../shared/steps.js";
import { address } from "./address.js";
import { panel } from "./charts.js";
import { stageName, tag, tags, traceLink } from "./names.js";

const SHOWN = 280; // Characters of a passage, until more is asked for.

export function trace(stored) {
  const facts = [
    moment(stored.started),
    duration(stored.seconds),
    stored.confidence !== null && `confidence ${percent(stored.confidence)}`,
    stored.who && `by ${stored.who}`,
    stored.names && `as ${stored.names.join(", ")}`,
  ];
  const head = h(
    "section.card.panel",
    {},
    h("h2.asked", { dir: "auto" }, stored.question),
    h("p.hint", {}, tags(stored), " ", stored.refusal && [h("code", {}, stored.refusal), " · "], facts.filter(Boolean).join(" · ")),
    stored.error && failed(stored),
    stored.answer && h("p.prose.said", { dir: "auto" }, stored.answer),
    stored.comment && h("p.hint", {}, "The asker wrote ", h("q", { dir: "auto" }, stored.comment)),
    stored.warnings.filter(({ code }) => code !== stored.error).map(warning),
    correcting(stored),
    stored.nearest.length > 0 && [h("h3", {}, "Nearest passages"), passages("Nearest passages", stored.nearest)],
    foldedSteps(stored.stages.filter(isStep).map((stage) => stage.details)),
  );
  return [
    h("a.link.back", { href: address() }, icon("back"), "All questions"),
    head,
    stored.earlier.length > 0 && panel("Earlier turns", "The question came with these.", earlier(stored.earlier)),
    panel("Stages", "Open a stage to see what it passed on.", h("div.stages", {}, waterfall(stored.stages.filter(hasRun)))),
  ];
}

function failed({ error, stages }) {
  const stage = stages.findLast((one) => one.error === error);
  const where = stage ? `${stageName(stage.name)} failed after ${duration(stage.seconds)}` : "It failed outside the stages below";
  return h("div.notice.bad", {}, icon("alert"), h("p", {}, `${where}. `, h("code", {}, error)));
}

const searchedFor = (query) => h("p.hint", {}, "Searched for ", h("q", { dir: "auto" }, query));

function earlier(turns) {
  const listed = turns.map(({ number, trace, question }) => {
    const words = trace ? traceLink(trace, question) : h("span.hint", {}, "The book holds no trace of this turn.");
    return h("li", {}, h("span.hint", {}, `${number}.`), h("span.row-words", {}, words));
  });
  return h("ol.rows.earlier", {}, listed);
}

// Checking runs beside drafting, so it is there even when the LLM sent it nothing.
const hasRun = ({ details }) => details.sentences?.length !== 0;

// One that raised has no details.
const isStep = ({ name, details }) => name === "step" && "kind" in details;

/** Each bar starts where the one before ends. */
function waterfall(stages) {
  const total = stages.reduce((sum, stage) => sum + stage.seconds, 0) || 1;
  let elapsed = 0;
  return stages.map((stage, index) => {
    const hasFailed = Boolean(stage.error || stage.details.error);
    const bar = h(hasFailed ? "span.bar.bad" : "span.bar", { "--from": elapsed / total, "--share": stage.seconds / total });
    elapsed += stage.seconds;
    const summary = h(
      "summary",
      {},
      h("span.bar-label", {}, stageName(stage.name), hasFailed && tag("bad", "failed")),
      h("span.track", {}, bar),
      h("span.bar-value", {}, duration(stage.seconds)),
    );
    // Only these two reorder the list of the stage before them.
    const before = ["rerank", "context"].includes(stage.name) ? stages[index - 1] : null;
    return h("details.stage", { open: Boolean(stage.error) }, summary, h("div.stage-body", {}, contents(stage, before)));
  });
}

function contents({ name, error, candidates, details, input_tokens, output_tokens, cost }, before) {
  const tokens = `${count(input_tokens, "token")} in, ${number(output_tokens)} out. Cost: ${dollars(cost)}.`;
  const parts = [
    error && h("p.fault", {}, "It failed with the error ", h("code", {}, error), "."),
    details.query && searchedFor(details.query),
    details.sql && h("pre", { tabindex: 0 }, details.sql),
    isStep({ name, details }) && stepList([details]),
    input_tokens + output_tokens > 0 && h("p.hint", {}, tokens),
    details.prompt?.map(({ role, content }) => [h("h3", {}, `Prompt: ${role}`), h("pre", { tabindex: 0 }, content)]),
    details.sentences?.length > 0 && checked(details.sentences),
    candidates.length > 0 && ranked(candidates, before?.candidates),
  ].filter(Boolean);
  return parts.length ? parts : h("p.hint", {}, "This stage recorded only its time.");
}

function checked(sentences) {
  const rows = sentences.map(({ text, supported, unchecked, score }) => [
    h("span.wrapping", { dir: "auto" }, text),
    supported ? tag("good", "supported") : unchecked ? tag("plain", "not checked") : tag("warn", "unsupported"),
    !unchecked && score.toFixed(2),
  ]);
  return table("Checked sentences", ["Sentence", "Verdict", "Score"], rows);
}

function ranked(candidates, earlier = []) {
  const key = ({ document, version, start, end }) => JSON.stringify([document, version, start, end]);
  const ranks = new Map(earlier.map((candidate, index) => [key(candidate), index]));
  const note = (one, at) => [h("span.hint", {}, `score ${one.score.toFixed(3)}`), movement((ranks.get(key(one)) ?? at) - at)];
  return passages("Candidates", candidates, note);
}

function passages(label, spans, note) {
  const listed = spans.map((span, at) =>
    h(
      "li",
      {},
      h("p.passage-head", {}, h("span.hint", {}, `${at + 1}.`), link(span), note?.(span, at)),
      span.text === null ? h("p.hint", {}, "This version is no longer kept.") : words(span.text),
    ),
  );
  return h("ol.traced", { "aria-label": label }, listed);
}

function words(text) {
  const shown = h("p.passage-words", { dir: "auto" });
  if (text.length <= SHOWN) return text && fill(shown, text);
  const opening = `${text.slice(0, SHOWN).replace(/\s+\S{0,30}$|[\ud800-\udbff]$/, "")}… `;
  const more = button(".link", () => Object.assign(fill(shown, text), { tabIndex: -1 }).focus(), "More");
  return fill(shown, opening, more);
}

function link(span) {
  return button(".link", (event) => reader.open(span, event.currentTarget), span.document);
}

function movement(gain) {
  if (!gain) return null;
  return gain > 0 ? h("span.tag.good", {}, `up ${gain}`) : h("span.tag", {}, `down ${-gain}`);
}
