// All questions of a period: how many, how fast, at what cost, and which went badly.

import { bars } from "../shared/bars.js";
import { h } from "../shared/dom.js";
import { dollars, duration, number, percent, size } from "../shared/format.js";
import { empty, warning } from "../shared/states.js";
import { address } from "./address.js";
import { columns, figures, legend, panel } from "./charts.js";
import { OUTCOMES, stageName, tag, traceLink } from "./names.js";
import { NO_FILTERS } from "./questions.js";

const TOPICS_CHARTED = 8;
const WEAK_LISTED = 50;
const REASONS = { downvoted: "bad", refused: "warn", unsure: "plain" };

const isOfCost = ({ code }) => code === "cost_incomplete";

export function overview(report, traces) {
  const warnings = report.warnings.filter((one) => !isOfCost(one)).map(warning);
  if (!report.counts.asks && !report.counts.searches) {
    const advice = [h("a.link", { href: "#ask" }, "Ask a question"), ", and its trace will be here."];
    return [warnings, empty("No questions in this period", advice)];
  }
  return [warnings, headline(report), h("div.panels", {}, latency(report), timeline(traces), weak(report), cost(report))];
}

function headline({ counts, latency }) {
  const { asks, searches, answered, upvoted, downvoted } = counts;
  const listing = (total, name, filter) => {
    const text = `${number(total)} ${name}`;
    return total ? h("a.link", { href: address(null, { ...NO_FILTERS, ...filter }) }, text) : text;
  };
  const endings = ["refused", "unsure", "failed"].map((outcome, at) => [at > 0 && ", ", listing(counts[outcome], outcome, { outcome })]);
  const votes = [listing(upvoted, "up", { verdict: "up" }), ", ", listing(downvoted, "down", { verdict: "down" })];
  const whole = latency.ask ?? latency.search;
  return figures(
    ["Questions", number(asks), `and ${number(searches)} ${searches === 1 ? "search" : "searches"}`],
    ["Answered", asks ? percent(answered / asks) : "–", endings],
    [latency.ask ? "Median answer" : "Median search", duration(whole.median), `95% within ${duration(whole.p95)}`],
    ["Thumbs up", upvoted + downvoted ? percent(upvoted / (upvoted + downvoted)) : "–", votes],
  );
}

function latency(report) {
  const stages = Object.entries(report.latency).filter(([name]) => name !== "ask" && name !== "search");
  const rows = stages.map(([name, { median, p95 }]) => ({
    label: stageName(name),
    value: median,
    further: p95,
    text: [duration(median), h("span.hint", {}, ` / ${duration(p95)}`)],
  }));
  return panel("Latency by stage", null, bars(rows), legend(["good", "Median"], ["good.pale", "95th percentile"]));
}

function timeline(traces) {
  const points = traces.toReversed().map((one) => ({
    value: one.seconds,
    tone: OUTCOMES[one.outcome].tone,
    title: `${duration(one.seconds)}: ${one.question}`,
    href: address(one.id),
  }));
  const chart = columns("The time that each question took. The list of all questions has them too.", points, duration);
  const tones = legend(["good", "Answered"], ["warn", "Refused"], ["bad", "Failed"], ["plain", "Unsure, or a search"]);
  return panel("Time for each question", `The latest ${number(traces.length)}, oldest first.`, chart, tones);
}

function weak({ topics }) {
  const title = "Weak questions";
  if (!topics.length) return panel(title, null, empty("None so far", "Nothing was refused, unsure or downvoted."));
  const rows = topics.slice(0, TOPICS_CHARTED).map(({ name, times }) => ({ label: name, value: times, text: number(times) }));
  const all = topics.flatMap((topic) => topic.questions);
  const listed = all.slice(0, WEAK_LISTED).map(({ question, reason, times, trace, comment }) =>
    h(
      "li",
      {},
      h("span.row-words", {}, traceLink(trace, question), comment && h("q.hint", { dir: "auto" }, comment)),
      times > 1 && h("span.hint", {}, `${number(times)}×`),
      tag(REASONS[reason] ?? "plain", reason),
    ),
  );
  const rest = all.length - listed.length;
  const list = h("ul.rows.weak", {}, listed, rest > 0 && h("li.hint", {}, `And ${number(rest)} more, which the filters below find.`));
  return panel(title, "By topic. They show what the documents lack.", bars(rows, "warn"), list);
}

function cost({ costs, tokens, bytes, warnings }) {
  const spent = [["Embedding", costs.embedding], ["Generation", costs.generation], ["Storage, a month", costs.storage]];
  const used = [["Embedded", tokens.embedding], ["Sent to an LLM", tokens.input], ["Written by it", tokens.output]];
  return panel(
    "Cost",
    `In US dollars. Storage is an estimate for ${size(bytes)} in a cloud.`,
    bars(spent.map(([label, value]) => ({ label, value: value ?? 0, text: dollars(value) }))),
    warnings.filter(isOfCost).map(({ message }) => h("p.hint", {}, message)),
    h("h3", {}, "Tokens"),
    bars(used.map(([label, value]) => ({ label, value, text: number(value) }))),
  );
}
