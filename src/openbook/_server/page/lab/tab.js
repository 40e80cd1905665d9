// The Chunk lab's controls. Once there is a question, every move of them runs the experiment again.
//
// Each try has an address, #lab/DOCUMENT?question=...&size=..., and an entry in the history that holds the tries so far.

import { post } from "../shared/api.js";
import { byId, fill, say } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { session } from "../shared/session.js";
import { empty, load } from "../shared/states.js";
import { chooser } from "./chooser.js";
import { experiment, verdict } from "./experiment.js";
import { tries } from "./tries.js";

const SETTLE = 350; // Milliseconds. An experiment takes a second or more, so wait until the slider rests.
const METHODS = {
  structural: "Cuts at headings, clauses and pages, then between paragraphs.",
  semantic: "Like structural, and also where the subject changes.",
  recursive: "Cuts at blank lines, then at lines, sentences and words.",
  fixed: "Cuts between words whenever a chunk is full.",
};

const control = (name) => byId(`lab-${name}`);
const method = () => control("form").elements.method;
const triesOf = new Map(); // By document, question and expected answer: only those tries can be compared.
let timer;
let wantedOverlap; // A small size holds the slider below it.
let lastAddress = null;

export function start() {
  restore(session.me.chunking);
  chooser(control("document"), changed);
  control("form").addEventListener("submit", (event) => {
    event.preventDefault();
    run()?.then(() => control("result").scrollIntoView({ block: "nearest" })); // On a phone it is below the form.
  });
  control("form").addEventListener("input", ({ target }) => {
    if (target === control("overlap")) wantedOverlap = target.valueAsNumber;
    label();
    if (target === control("document")) clear();
    else if (target.type !== "text") changed();
  });
  addEventListener("hashchange", () => clearTimeout(timer)); // A late run must not take the address from another tab.
}

export function show(wanted, params) {
  if (!wanted && lastAddress) return history.replaceState(lastAddress.state, "", lastAddress.hash);
  control("document").value = wanted ?? "";
  if (!wanted || !params.has("question")) return clear();
  for (const name of ["question", "expect"]) control(name).value = params.get(name) ?? "";
  restore({ ...session.me.chunking, ...Object.fromEntries(params) });
  if (!run(history.replaceState)) clear();
}

function changed() {
  clearTimeout(timer);
  if (isFilled()) timer = setTimeout(run, SETTLE);
  else clear();
}

const isFilled = () => control("document").value && control("question").value.trim();

function clear() {
  clearTimeout(timer);
  lastAddress = null;
  fill(control("tries"));
  const advice = "Pick a document, and ask something that it answers. Then move the settings and watch the rank.";
  load(control("result"), "", () => empty("Nothing is cut yet", advice));
}

function restore({ method: name, size, overlap }) {
  method().value = Object.hasOwn(METHODS, name) ? name : session.me.chunking.method;
  control("size").max = Math.min(8192, Math.max(control("size").max, Number(size) || 0));
  control("size").value = size;
  wantedOverlap = Number(overlap) || 0;
  label();
}

function label() {
  // Past half of a chunk, an overlap mostly makes copies. The book's own setting is always within reach.
  const size = control("size").valueAsNumber;
  control("overlap").max = Math.min(size - 1, Math.max(size >> 1, session.me.chunking.overlap));
  control("overlap").value = wantedOverlap;
  for (const name of ["size", "overlap"]) {
    control(name).ariaValueText = control(`${name}-value`).textContent = count(control(name).valueAsNumber, "token");
  }
  control("method-hint").textContent = METHODS[method().value];
}

/** `write` puts the try in the history. Without a document and a question, nothing runs. */
function run(write = history.pushState) {
  clearTimeout(timer);
  control("question").value = control("question").value.trim();
  if (!control("form").reportValidity()) return null;
  const [document, question, expect] = ["document", "question", "expect"].map((name) => control(name).value);
  const [size, overlap] = ["size", "overlap"].map((name) => control(name).valueAsNumber);
  const settings = { method: method().value, size, overlap };
  const asked = { question, ...(expect.trim() && { expect: expect.trim() }) };
  const subject = JSON.stringify([document, asked]);
  const hash = `#lab/${encodeURIComponent(document)}?${new URLSearchParams({ ...asked, ...settings })}`;
  if (!triesOf.has(subject) && history.state?.subject === subject) triesOf.set(subject, history.state.rows); // A reload.
  if (lastAddress?.state.subject !== subject) for (const part of ["result", "tries"]) fill(control(part));
  const state = { subject, rows: triesOf.get(subject) ?? [] };
  (location.hash === hash ? history.replaceState : write).call(history, state, "", hash);
  lastAddress = { hash, state };
  return load(control("result"), "Cutting and ranking", async (signal) => {
    const result = await post("v1/chunk-lab", { document, ...asked, ...settings }, signal);
    const { version, chunks, answer } = result;
    state.rows = remembered(subject, { settings, version, chunks: chunks.length, answer });
    if (location.hash === hash) history.replaceState({ ...history.state, ...state }, "");
    fill(control("tries"), state.rows.length > 1 && tries(state.rows, again));
    say(verdict(result));
    return experiment(result, { ...asked, ...settings });
  });
}

function remembered(subject, row) {
  const differs = (other) => JSON.stringify(other.settings) !== JSON.stringify(row.settings);
  const others = (triesOf.get(subject) ?? []).filter((other) => other.version === row.version && differs(other));
  return triesOf.set(subject, [row, ...others]).get(subject);
}

/** The fields may have been edited since. */
function again(settings) {
  const [, { question, expect = "" }] = JSON.parse(lastAddress.state.subject);
  [control("question").value, control("expect").value] = [question, expect];
  restore(settings);
  control("size").focus();
  run();
}
