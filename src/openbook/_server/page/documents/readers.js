// Who reads a document or a folder, and why. An admin sets the rule on it, and sees the result before saving.

import { post } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { namesIn, onTyped } from "../shared/fields.js";
import { count, readersOf } from "../shared/format.js";
import { modal } from "../shared/modal.js";
import { load } from "../shared/states.js";
import { showOutcome } from "./outcome.js";

const UPLOADS = "@direct"; // The source of what was uploaded, or added one by one.
const MOST_RULES = 5; // Inside a folder.

const bare = (path) => path.replace(/\/+$/, "");
const who = (lists) => h("strong", { dir: "auto" }, readersOf(lists));
const isOpen = (lists) => readersOf(lists) === "everyone";

let opening = false;

export async function editReaders(path, onChange) {
  if (opening) return;
  opening = true;
  const now = await post("v1/allow/plan", { path }).catch((error) => error);
  opening = false;
  const title = "Who may read this?";
  if (now instanceof Error) {
    await modal({ title, content: h("p.fault", {}, now.message), cancel: null, actions: [{ label: "Close", run() {} }] });
    return;
  }
  const here = now.rules.filter((rule) => bare(rule.path) === bare(path));
  const [own, hold] = [here.find((rule) => !rule.held), here.find((rule) => rule.held)];
  const typed = own?.allow.length === 1 ? own.allow[0].join(", ") : "";
  const field = h("input", { value: typed, placeholder: "hr, legal", autocomplete: "off", spellcheck: "false", autofocus: true });
  const release = hold && h("input", { type: "checkbox" });
  const result = h("div.forecast", { role: "status" }, forecast(now, "Now"));

  /** What Save would send. An emptied field removes the rule; a hold goes only if that is ticked. */
  function change() {
    if (field.value === typed && !release?.checked) return null;
    if (hold && !release.checked) throw new Error("Tick the box to release the hold. No rule can be set while it stands.");
    if (namesIn(field).length) return { path, names: namesIn(field) };
    return own || hold ? { path, clear: true } : null;
  }

  const controls = h(
    "div.stack",
    {},
    h("label.field", {}, "Limit it to", field),
    h("p.hint", {}, "Names with commas between them: a reader needs one. Leave it empty for no rule.", path.endsWith("/") && " It also covers what comes later."),
    hold && h("label.check", {}, release, "Release the hold"),
  );
  onTyped(controls, () =>
    load(result, "", async (signal) => (change() ? forecast(await post("v1/allow/plan", change(), signal), "After saving") : forecast(now, "Now"))),
  );
  const others = reasons(now, path, typed ? own : null);
  const content = [
    h("p", {}, h("code", { dir: "auto" }, path)),
    controls,
    others.length > 0 && h("div.stack", {}, h("h3", {}, "A reader must also pass these"), h("ul.reasons", {}, others)),
    result,
  ];
  const run = () => change() && post("v1/allow", change());
  const saved = await modal({ title, content, actions: [{ label: "Save", kind: ".primary", run }] });
  if (!saved) return;
  const gained = saved.widened ? ` ${count(saved.widened, "document")} gained readers.` : "";
  showOutcome(`Saved the readers of ${path}.${gained}`, saved.warnings);
  onChange();
}

/** All that has a say, but for the rule that is `inField`. */
function reasons({ sources, rules, documents }, path, inField) {
  const said = [];
  for (const { source, readers, narrowed, own } of sources) {
    if (!isOpen(readers)) said.push([`The source ${source} is only for `, who(readers), ". A rule can't let anybody else in."]);
    if (!narrowed) continue;
    const which = documents === 1 ? "It was" : `${count(narrowed, "document")} here ${narrowed === 1 ? "was" : "were"}`;
    const [how, mend] = source === UPLOADS ? ["uploaded for", "upload again"] : [`marked in ${source} for`, "change that in the source"];
    said.push([`${which} ${how} `, own ? who(own) : "certain readers", `. To let others in, ${mend}.`]);
  }
  const isInside = (rule) => bare(rule.path).length > bare(path).length;
  const inside = rules.filter(isInside);
  for (const rule of [...rules.filter((one) => !isInside(one) && one !== inField), ...inside.slice(0, MOST_RULES)]) {
    const why = "openbook did that by itself, since a rename or an edit would have opened the text to more people.";
    said.push(rule.held ? [`${rule.path} is held for `, who(rule.allow), `. ${why}`] : [`A rule limits ${rule.path} to `, who(rule.allow), "."]);
  }
  if (inside.length > MOST_RULES) said.push(`And ${count(inside.length - MOST_RULES, "more rule")} inside it.`);
  return said.map((words) => h("li", {}, words));
}

function forecast({ shares, documents, widened }, when) {
  const rest = documents - shares.reduce((sum, share) => sum + share.documents, 0);
  const lines = shares.map((share) => h("li", {}, who(share.readers), h("span.hint", {}, count(share.documents, "document"))));
  return [
    h("h3", {}, when),
    !documents && h("p", {}, "No document here is in the book. A file that is held unread comes in when it is released."),
    h("ul", {}, lines, rest > 0 && h("li", {}, "Other readers", h("span.hint", {}, count(rest, "document")))),
    shares.some((share) => share.readers.length > 1) && h("p.hint", {}, "“And” means that a reader needs both."),
    widened > 0 && h("p.tag.warn", {}, `${count(widened, "document")} will gain readers`),
  ];
}
