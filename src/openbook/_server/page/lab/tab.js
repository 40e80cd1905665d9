// The Chunk lab's controls. Once there is a question, every move of them runs the experiment again.

import { MOST_LISTED } from "../documents/listing.js";
import { get, post } from "../shared/api.js";
import { byId, fill, h, say } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { session } from "../shared/session.js";
import { empty, failure, load } from "../shared/states.js";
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
let timer;
let tried = { subject: null, rows: [] };

export function start() {
  const { size, overlap } = session.me.chunking;
  control("size").max = Math.max(control("size").max, size);
  restore({ method: session.me.chunking.method, size, overlap });
  control("form").addEventListener("submit", (event) => {
    event.preventDefault();
    run().then(() => control("result").scrollIntoView({ block: "nearest" })); // On a phone it is below the form.
  });
  control("form").addEventListener("input", ({ target }) => {
    label();
    clearTimeout(timer);
    if (target.type !== "text" && control("form").checkValidity()) timer = setTimeout(run, SETTLE);
  });
}

export async function show(wanted) {
  const picker = control("document");
  let documents;
  try {
    ({ documents } = await get("v1/documents", { limit: MOST_LISTED }));
  } catch (error) {
    fill(control("result"), failure(error, () => show(wanted)));
    return;
  }
  const before = picker.value;
  const ids = new Set([...documents.map((one) => one.document), ...(wanted ? [wanted] : [])]);
  fill(picker, [...ids].map((id) => h("option", { value: id, selected: id === (wanted ?? before) }, id)));
  if (picker.value === before && tried.subject) return;
  const advice = "Pick a document, and ask something that it answers. Then move the settings and watch the rank.";
  const blank = ids.size ? empty("Nothing is cut yet", advice) : empty("There is no document to cut", "Add one first.");
  tried = { subject: null, rows: [] };
  fill(control("tries"));
  load(control("result"), "", () => blank);
}

function restore(settings) {
  method().value = settings.method;
  control("size").value = settings.size;
  label(); // The overlap's range follows the size.
  control("overlap").value = settings.overlap;
  label();
}

function label() {
  // Past half of a chunk, an overlap mostly makes copies. The book's own setting is always within reach.
  const size = control("size").valueAsNumber;
  control("overlap").max = Math.min(size - 1, Math.max(size >> 1, session.me.chunking.overlap));
  for (const name of ["size", "overlap"]) {
    control(name).ariaValueText = control(`${name}-value`).textContent = count(control(name).valueAsNumber, "token");
  }
  control("method-hint").textContent = METHODS[method().value];
}

function run() {
  clearTimeout(timer);
  const [document, question, expect] = ["document", "question", "expect"].map((name) => control(name).value);
  const [size, overlap] = ["size", "overlap"].map((name) => control(name).valueAsNumber);
  const settings = { method: method().value, size, overlap };
  const asked = { document, question: question.trim(), expect: expect.trim() || null };
  if (!tried.subject) fill(control("result"));
  return load(control("result"), "Cutting and ranking", async (signal) => {
    const result = await post("v1/chunk-lab", { ...asked, ...settings }, signal);
    remember(JSON.stringify(asked), { settings, chunks: result.chunks.length, answer: result.answer });
    say(verdict(result));
    return experiment(result);
  });
}

/** Only tries of the same question on the same document can be compared. */
function remember(subject, row) {
  const others = tried.subject === subject ? tried.rows : [];
  const differs = (other) => JSON.stringify(other.settings) !== JSON.stringify(row.settings);
  tried = { subject, rows: [row, ...others.filter(differs)] };
  const again = (settings) => {
    restore(settings);
    control("size").focus();
    run();
  };
  fill(control("tries"), tried.rows.length > 1 && tries(tried.rows, again));
}
