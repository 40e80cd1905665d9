// Every question of the period, filtered and in pages.

import { get } from "../shared/api.js";
import { button, h, say } from "../shared/dom.js";
import { count, dollars, duration, moment, number } from "../shared/format.js";
import { iconButton } from "../shared/icons.js";
import { empty, load } from "../shared/states.js";
import { choose, chosen, chosenCount, select, since } from "./address.js";
import { panel } from "./charts.js";
import { OUTCOMES, tags, traceLink } from "./names.js";

const PAGE = 20;
const TYPING_PAUSE = 250;
export const NO_FILTERS = { words: null, outcome: null, verdict: null, who: null, page: null };

export const isNarrowed = () => Object.keys(NO_FILTERS).some((name) => chosen().get(name));

export async function questions(askers) {
  const found = h("div.asked-list", { tabindex: -1 });
  const draw = () => load(found, "Listing the questions", (signal) => page(signal, go));
  const choice = (name, label, any, options) => {
    const onchange = (event) => go({ [name]: event.target.value });
    const listed = [["", any], ...options].map(([value, text]) => h("option", { value }, text));
    return h("select", { name, "aria-label": label, onchange }, listed);
  };
  const words = h("input", { type: "search", "aria-label": "Words", placeholder: "Words in the question", maxlength: 200 });
  const choices = [
    choice("outcome", "Outcome", "Any outcome", Object.entries(OUTCOMES).map(([name, { label }]) => [name, label])),
    choice("verdict", "Vote", "Any vote", [["down", "Downvoted"], ["up", "Upvoted"], ["none", "No vote"]]),
    choice("who", "Asker", "Any asker", askers.map((who) => [who, who])),
  ];

  function showChosen() {
    words.value = chosen().get("words") ?? "";
    for (const control of choices) select(control, chosen().get(control.name) ?? "");
  }

  async function go(changes, { focus = false, replace = false } = {}) {
    choose({ words: words.value, ...changes }, { replace });
    showChosen();
    if ((await draw()) && focus) found.focus();
  }

  let typing;
  words.addEventListener("input", () => {
    clearTimeout(typing);
    // One step back undoes the whole search, not its last letter. And the user may have left in the pause.
    const here = location.hash;
    typing = setTimeout(() => location.hash === here && go({}, { replace: chosen().has("words") }), TYPING_PAUSE);
  });
  showChosen();
  await draw();
  const filters = h("div.filters", { role: "search", "aria-label": "Filters" }, words, choices);
  return panel("All questions", "Open one to see it stage by stage.", filters, found);
}

async function page(signal, go) {
  const filters = Object.fromEntries(["words", "outcome", "verdict", "who"].map((name) => [name, chosen().get(name) || null]));
  const fetched = (at) => get("v1/traces", { ...filters, since: since(), limit: PAGE, offset: (at - 1) * PAGE }, signal);
  let at = chosenCount("page") ?? 1;
  let { traces, total } = await fetched(at);
  if (total && !traces.length) ({ traces, total } = await fetched((at = Math.ceil(total / PAGE))));
  if (isNarrowed()) say(`${count(total, "question")} found.`);
  if (!total) return empty("No question matches", button(".link", () => go(NO_FILTERS, { focus: true }), "Clear the filters"));
  const step = (name, label, to) => {
    const possible = to >= 1 && (to - 1) * PAGE < total;
    const stepper = iconButton(name, label, () => possible && go({ page: to > 1 && to }, { focus: true }));
    stepper.ariaDisabled = String(!possible);
    return stepper;
  };
  const place = `${number((at - 1) * PAGE + 1)} to ${number(Math.min(total, at * PAGE))} of ${number(total)}`;
  return [
    h("ul.rows", { "aria-label": "Questions" }, traces.map(row)),
    h("div.pager", {}, step("back", "Newer", at - 1), place, step("forward", "Older", at + 1)),
  ];
}

function row(one) {
  const facts = [moment(one.started), one.who, duration(one.seconds), one.cost && dollars(one.cost)];
  const comment = one.comment && h("q.hint.clamped", { dir: "auto" }, one.comment);
  const words = [traceLink(one.id, one.question), comment, h("span.hint", {}, facts.filter(Boolean).join(" · "))];
  return h("li", {}, h("span.row-words", {}, words), h("span.tags", {}, tags(one)));
}
