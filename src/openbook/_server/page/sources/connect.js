// Connect a source: what it is, who may read it, and how often it is synced. A test stores nothing.

import { post } from "../shared/api.js";
import { button, fill, h } from "../shared/dom.js";
import { modal } from "../shared/modal.js";
import { failure, load, waiting, warning } from "../shared/states.js";
import { field, linkField, readersField, scheduleChoice, text } from "./fields.js";
import { howToList } from "./filling.js";

const TITLE = "Connect a source";
const HOURLY = 3600;

/** Resolves to the server's reply, or to nothing if it was cancelled. */
export function connect(kinds) {
  if (!kinds.length) return modal({ title: TITLE, content: howToList(), cancel: null, actions: [{ label: "Close", run() {} }] });
  const [what, who] = [place(kinds), readersField()];
  const [name, every] = [text({ placeholder: "From its address" }), scheduleChoice(HOURLY)];
  const content = [what.element, who.element, h("div.pair", {}, field("Name", name, "optional"), field("Schedule", every))];
  const run = () =>
    post("v1/sources/connect", { ...what.value(), link: what.link(), allow: who.value(), name: name.value.trim() || null, every: every.value });
  return modal({ title: TITLE, content, actions: [{ label: "Connect", kind: ".primary", run }] });
}

function place(kinds) {
  const kind = h("select", { autofocus: true, onchange: draw }, kinds.map((one) => h("option", { value: one.kind }, one.label)));
  const address = text({ required: true, list: "source-places", "aria-describedby": "source-places-hint" });
  const [places, hint] = [h("datalist", { id: "source-places" }), h("p.hint", { id: "source-places-hint" })];
  const [own, result] = [h("div.parts"), h("div.trial", { role: "status" })];
  const exclude = text({ placeholder: "drafts/, *.csv" });
  const [link, linking] = linkField("");
  let inputs = [];

  function draw() {
    const chosen = kinds[kind.selectedIndex];
    const isListed = (one) => (chosen.takes_path ? address.value.startsWith(one) : address.value === one);
    if (!chosen.places.some(isListed)) address.value = chosen.places[0];
    address.readOnly = !chosen.takes_path && chosen.places.length === 1;
    fill(places, chosen.places.map((value) => h("option", { value })));
    const example = chosen.example && `, as in ${chosen.places[0].replace(/\/$/, "")}${chosen.example}`;
    const rule = `It ${chosen.takes_path ? "starts with" : "is"} ${chosen.places.join(" or ")}${example}`;
    fill(hint, address.readOnly ? "Whoever runs the server has set this." : rule);
    inputs = chosen.fields.map(({ key, required, example: placeholder }) => text({ name: key, required, placeholder }));
    fill(own, chosen.fields.map((one, at) => field(one.label, inputs[at], !one.required && "optional")));
    linking.hidden = chosen.kind !== "path";
  }

  const value = () => ({
    kind: kind.value,
    address: address.value,
    fields: Object.fromEntries(inputs.map((input) => [input.name, input.value])),
    exclude: exclude.value.split(",").map((pattern) => pattern.trim()).filter(Boolean),
  });

  async function test() {
    if (![address, ...inputs].every((input) => input.reportValidity())) return;
    fill(result, waiting("Testing"));
    await load(result, "", async (signal) => trial(await post("v1/sources/test", value(), signal)));
    result.scrollIntoView({ block: "nearest" });
  }

  draw();
  const more = h("details.folded", {}, h("summary", {}, "More options"), h("div.parts", {}, field("Leave out", exclude, "optional"), linking));
  const element = h(
    "div.parts",
    { oninput: () => load(result, "", () => null) }, // A result is about what was typed then.
    field("Kind", kind),
    h("div.stack", {}, field("Address", address), places, hint),
    own,
    h("div.testing", {}, more, button("", test, "Test")),
    result,
  );
  return { element, value, link: () => (linking.hidden ? "" : link.value.trim()) };
}

function trial({ documents, more, failed, warnings }) {
  const named = ({ document, message, code }) => ({ code, message: document ? `${document}: ${message}` : message });
  const found = h("ul", {}, documents.map((id) => h("li", { dir: "auto" }, id)), more && h("li", {}, "and more"));
  return [
    failed.map((problem) => failure(named(problem))),
    documents.length > 0 && !failed.length && h("div.notice.good", {}, h("div", {}, h("strong", {}, "It works."), " It lists:", found)),
    !documents.length && !failed.length && warning({ message: "It can be reached, but it lists no document." }),
    warnings.map((problem) => warning(named(problem))),
  ];
}
