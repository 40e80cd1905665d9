// One source: how it stands, why it fails, and what an admin can do to it.

import { get, post } from "../shared/api.js";
import { button, fill, h, say } from "../shared/dom.js";
import { capitalized, count, moment, number, readersOf } from "../shared/format.js";
import { icon, iconButton } from "../shared/icons.js";
import { modal } from "../shared/modal.js";
import { load, worded } from "../shared/states.js";
import { field, linkField, readersField, scheduleChoice, scheduleInWords } from "./fields.js";

const HEALTH = { ok: ["good", "Synced"], failing: ["bad", "Failing"], overdue: ["warn", "Overdue"] };
const FORCEABLE = ["source_empty", "folder_empty", "listing_unsure"]; // Failures that may be real deletions.
const PROBLEMS = { failed: ["bad", "Failed"], warnings: ["warn", "Warning"], skipped: ["plain", "Skipped"] };

const labelled = (label, element) => Object.assign(element, { ariaLabel: label });

export class Row {
  #drawn = new Map();
  #asked = false;

  /** `onChange(words, problems)` is called after each step that it takes. */
  constructor({ name, kind }, onChange) {
    Object.assign(this, { name, onChange, tag: h("span"), facts: h("div"), work: h("div.work"), reason: h("div"), files: h("div") });
    this.fault = h("p.fault", { role: "alert" });
    this.sync = labelled(`Sync ${name}`, button("", () => this.#sync(), "Sync"));
    this.sync.hidden = kind === "own"; // Only its own program can open it.
    const edit = labelled(`Edit ${name}`, button("", () => this.#edit(), "Edit"));
    const tools = h("div.origin-tools", {}, this.sync, edit, iconButton("trash", `Remove ${name}`, () => this.#remove()));
    this.folded = h("details.folded", { ontoggle: () => this.#showFiles() }, (this.summary = h("summary")), this.files);
    const head = h("div.origin-head", {}, h("h2", { dir: "auto" }, name), this.tag, tools);
    this.element = h("li.card.origin", {}, head, this.facts, this.work, this.reason, this.fault, this.folded);
  }

  /** `rules` counts the rules and holds on its paths. */
  update(source, rules) {
    const before = this.source;
    const { documents, allow, every, location, last_sync, health, reason, due, progress, unembedded, failed_documents } = (this.source = source);
    const settled = health === "ok" && !last_sync ? ["plain", "Not synced"] : HEALTH[health];
    const [tone, word] = due && health === "ok" ? ["plain", progress ? "Syncing" : "Waiting"] : settled;
    this.#draw(this.tag, [word], () => h(`span.tag.${tone}`, {}, word));
    const facts = [
      `${count(documents, "document")} for ${readersOf(allow) || "everyone"}${rules ? `, narrowed by ${count(rules, "rule")}` : ""}`,
      scheduleInWords(every),
      last_sync ? `Last good sync ${moment(last_sync)}` : "No good sync yet",
    ];
    this.#draw(this.facts, [location, facts], () => [
      h("p.origin-place", { dir: "auto" }, location),
      h("ul.origin-facts", {}, facts.map((fact) => h("li", {}, fact))),
    ]);
    this.#draw(this.work, [due, progress, unembedded], () => work(source));
    this.#draw(this.reason, [reason, health], () => reason && this.#reason(reason, health));
    this.sync.ariaDisabled = due ? "true" : null;
    this.summary.textContent = failed_documents ? `${count(failed_documents, "file")} could not be read` : "Warnings and skipped files";
    this.summary.className = failed_documents ? "fault" : "";
    if (before && (before.last_sync !== last_sync || before.failures !== source.failures)) this.#showFiles();
    if (this.#asked && !due) say(`${this.name}: ${word}.`);
    this.#asked &&= due;
  }

  /** A part that has not changed is left alone, with its focus and its selected text. */
  #draw(element, inputs, build) {
    const key = JSON.stringify(inputs);
    if (this.#drawn.get(element) === key) return;
    if (element.contains(document.activeElement)) this.sync.focus();
    fill(element, build());
    this.#drawn.set(element, key);
  }

  #reason({ document, code, message }, health) {
    const words = h("p", {}, document !== this.name && `${document}: `, worded(message), " ", h("code", {}, code));
    const accept = FORCEABLE.includes(code) && button("", () => this.#force(), "Accept the deletions");
    return h(health === "failing" ? "div.notice.bad" : "div.notice", {}, icon("alert"), words, accept);
  }

  #showFiles() {
    if (!this.folded.open) return;
    load(this.files, "Loading", async (signal) => {
      const found = await get("v1/sources/problems", { name: this.name }, signal);
      const line = (kind, { document, message }) => {
        const [tone, word] = PROBLEMS[kind];
        const words = h("span.row-words", {}, h("span", { dir: "auto" }, document), h("span.hint", {}, worded(message)));
        return h("li", {}, words, h(`span.tag.${tone}`, {}, word));
      };
      const lines = Object.keys(PROBLEMS).flatMap((kind) => found[kind].map((problem) => line(kind, problem)));
      if (!lines.length) return h("p.hint", {}, "None.");
      const more = found.more > 0 && h("li.hint", {}, worded(`And ${number(found.more)} more. \`openbook status\` lists them.`));
      return h("ul.rows", { tabindex: 0, "aria-label": `Problems of ${this.name}` }, lines, more);
    });
  }

  async #sync() {
    if (this.source.due) return;
    this.fault.textContent = "";
    try {
      await post("v1/sources/sync", { name: this.name });
    } catch (error) {
      this.fault.textContent = error.message;
      return;
    }
    this.#started();
  }

  #started() {
    this.#asked = true;
    this.onChange(`Syncing ${this.name}.`);
  }

  async #force() {
    const content = h("p", {}, "Every document that ", this.#named(), " no longer lists will stop answering. If its disk or service is only away, bring that back instead.");
    const run = () => post("v1/sources/sync", { name: this.name, force: true }).then(() => true);
    if (await modal({ title: "Accept the deletions?", content, actions: [{ label: "Accept", kind: ".danger", run }] })) this.#started();
  }

  async #edit() {
    const { name, kind, every, link, next_sync, exclude, allow } = this.source;
    const readers = readersField(allow);
    const [schedule, [address, linking]] = [scheduleChoice(every ?? 0), linkField(link ?? "")];
    schedule.autofocus = true;
    const content = [
      h("div.stack", {}, field("Schedule", schedule), next_sync && h("p.hint", {}, `Next due ${moment(next_sync)}`)),
      kind === "path" && linking,
      exclude.length > 0 && h("p.hint", {}, `It leaves out ${exclude.join(", ")}`),
      readers.element,
    ];
    async function run() {
      const names = readers.isChanged() && readers.value();
      await post("v1/sources/change", { name, every: schedule.value, link: kind === "path" ? address.value.trim() : null });
      return names ? post("v1/sources/readers", { name, allow: names }) : { widened: 0, warnings: [] };
    }
    const saved = await modal({ title: `Edit ${name}`, content, actions: [{ label: "Save", kind: ".primary", run }] });
    if (!saved) return;
    const gained = saved.widened > 0 ? [{ message: `${count(saved.widened, "document")} of ${name} gained readers.` }] : [];
    this.onChange(`Saved ${name}.`, [...gained, ...saved.warnings]);
  }

  async #remove() {
    const erase = h("input", { type: "checkbox" });
    const content = [
      h("p", {}, this.#named(), ` and its ${count(this.source.documents, "document")} will no longer be found or cited. The originals are not touched.`),
      h("label.check", {}, erase, "Also erase their history. This can't be undone."),
    ];
    const run = () => post("v1/remove", { name: this.name, erase: erase.checked });
    const report = await modal({ title: "Remove this source?", content, actions: [{ label: "Remove", kind: ".danger", run }] });
    if (report) this.onChange(`Removed ${this.name}.`, [...report.failed, ...report.warnings]);
  }

  #named() {
    return h("strong", { dir: "auto" }, this.name);
  }
}

function work({ due, progress, unembedded }) {
  if (!due) return unembedded > 0 && h("span.hint", {}, `${count(unembedded, "chunk")} still to embed. Keywords find them already.`);
  const { stage = "waiting for its turn", done, total } = progress ?? {};
  const counted = done > 0 && ` ${number(done)}${total ? ` of ${number(total)}` : ""}`;
  return [h("progress", { "aria-label": stage, max: total || null, value: total ? done : null }), h("span.hint", {}, capitalized(stage), counted)];
}
