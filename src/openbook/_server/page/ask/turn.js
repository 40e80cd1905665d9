// One question and its answer, from the first hit to the verdict.

import { button, fill, h, say } from "../shared/dom.js";
import { count, moment } from "../shared/format.js";
import { icon } from "../shared/icons.js";
import { failure, waiting, warning } from "../shared/states.js";
import { foldedSteps, step, stepList } from "../shared/steps.js";
import { actions } from "./actions.js";
import { nearest } from "./nearest.js";
import { computed } from "./queries.js";
import { shown } from "./scope.js";
import { sentences } from "./sentences.js";
import { passages, sources } from "./sources.js";

export class Turn {
  #answer = null;
  #hits = [];
  #sentences = [];
  #steps = [];
  #live = stepList([]);
  #text = h("div.answer.prose");
  #below = h("div.below");

  constructor(place, question, scope) {
    Object.assign(this, { place, question, scope });
    const asked = h("h2.asked", { dir: "auto" }, question);
    this.element = h("article.turn", { tabindex: -1 }, asked, shown(scope), this.#live, this.#text, this.#below);
  }

  /** Whether the server answered but could not store the turn, so that the page must send it as history. */
  get isUnsaved() {
    return Boolean(this.#answer?.warnings.some(({ code }) => code === "turn_not_kept"));
  }

  /** A second try starts from nothing. */
  begin() {
    [this.#hits, this.#sentences, this.#steps] = [[], [], []];
    fill(this.#live);
    fill(this.#text);
    fill(this.#below, waiting("Searching"));
    say("Searching.");
  }

  found(hits) {
    this.#hits = hits;
    if (hits.length) fill(this.#below, waiting(`Reading ${count(hits.length, "passage")}`));
  }

  took(taken) {
    const line = step(taken);
    this.#steps.push(taken);
    this.#live.append(line);
    fill(this.#below, waiting("Looking further"));
    say(`${line.firstChild.textContent}.`);
  }

  /** Citations come with the whole answer, so until then their numbers can't be opened. */
  add(sentence) {
    this.#sentences.push(sentence);
    fill(this.#text, sentences(this.#sentences, []));
    fill(this.#below, waiting("Writing"));
  }

  /** Resolves once the results of its queries are there too. */
  finish(answer) {
    say(answer.nearest.length ? `${answer.text} Below: ${count(answer.nearest.length, "passage")} to read.` : answer.text);
    return this.#show(answer, {});
  }

  /** A turn as the server `kept` it. `askAnew` asks its question again, at the end. */
  restore(kept, askAnew) {
    this.#steps = kept.steps;
    this.#show(kept.answer, kept);
    if (!kept.outdated) return;
    const notice = warning({ message: `A source has changed since this was answered, on ${moment(kept.asked)}.` });
    notice.append(button("", askAnew, "Ask again"));
    this.#below.prepend(notice);
  }

  #show(answer, kept) {
    const queries = answer.queries.map((query) => computed(query, answer.warnings, this.scope, kept.asked));
    this.#answer = answer;
    this.#live.remove();
    fill(this.#text, answer.refusal ? refusal(answer) : sentences(answer.sentences, answer.citations));
    fill(
      this.#below,
      answer.warnings.map(warning),
      queries.map((query) => query.element),
      answer.citations.length > 0 && sources(answer.citations),
      answer.nearest.length > 0 && nearest(answer.nearest),
      actions(answer, kept),
      foldedSteps(this.#steps),
      this.#hits.length > 0 && passages(this.#hits),
    );
    return Promise.all(queries.map((query) => query.loaded));
  }

  stop(why, retry) {
    fill(this.#below, h("p.hint", {}, why, " ", button(".link", retry, "Ask again")));
  }

  fail(error, retry) {
    fill(this.#below, failure(error, retry));
  }

  asHistory() {
    return [
      { role: "user", content: this.question },
      { role: "assistant", content: this.#answer.text },
    ];
  }
}

export function hiddenTurn() {
  const why = "This turn is hidden. It rests on a text that was removed, or that you may no longer read.";
  return h("article.turn.withheld", {}, icon("info"), h("p", {}, why));
}

function refusal(answer) {
  const title = h("p.refusal-title", {}, icon("info"), "No answer", h("code", {}, answer.refusal));
  return h("div.refusal", {}, title, h("p", { dir: "auto" }, answer.text));
}
