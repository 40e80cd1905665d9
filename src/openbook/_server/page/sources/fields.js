// The fields that connecting and editing a source share.

import { h } from "../shared/dom.js";
import { namesIn } from "../shared/fields.js";
import { count, readersOf } from "../shared/format.js";

const UNITS = { week: 604800, day: 86400, hour: 3600, minute: 60, second: 1 };
const SCHEDULES = [300, 900, 3600, 21600, 86400, 604800, 0];

export function scheduleInWords(seconds) {
  if (!seconds) return "No schedule";
  const [unit, size] = Object.entries(UNITS).find(([, length]) => seconds % length === 0);
  return `Every ${seconds === size ? unit : count(seconds / size, unit)}`;
}

/** A schedule that was set by command stays among the choices. */
export function scheduleChoice(chosen) {
  const choices = SCHEDULES.includes(chosen) ? SCHEDULES : [chosen, ...SCHEDULES];
  return h("select", {}, choices.map((value) => h("option", { value, selected: value === chosen }, scheduleInWords(value))));
}

export function text(attributes) {
  return h("input", { autocomplete: "off", spellcheck: "false", autocapitalize: "off", ...attributes });
}

export function field(label, control, note) {
  return h("label.field", {}, h("span", {}, label, note && [" ", h("span.hint", {}, note)]), control);
}

export function linkField(value) {
  const input = text({ value, placeholder: "https://files.example.org/handbook" });
  return [input, field("Address at which readers open its files", input, "optional")];
}

/** For a new source, which has no `lists` yet, neither choice is made for the admin. */
export function readersField(lists = null) {
  const [some, all] = [0, 1].map(() => h("input", { type: "radio", name: "readers" }));
  const names = text({ "aria-label": "Groups or people", placeholder: "group:hr, user:ann@example.org", oninput: () => (some.checked = true) });
  if (lists?.length <= 1) {
    all.checked = (readersOf(lists) || "everyone") === "everyone";
    some.checked = !all.checked;
    names.value = all.checked ? "" : lists[0].join(", ");
  }
  const state = () => `${all.checked} ${names.value}`;
  const first = state();
  const element = h(
    "fieldset.readers",
    {},
    h("legend", {}, "Who may read it"),
    h("label.check", {}, all, "Everyone who can use this book"),
    h("label.check", {}, some, "Only these, with commas between them"),
    names,
    h("p.hint", {}, "The source's own permissions, if it has any, must hold too."),
  );
  function value() {
    if (all.checked) return ["everyone"];
    if (namesIn(names).length) return namesIn(names);
    names.focus();
    throw new Error("Say who may read it: everyone, or some groups or people.");
  }
  return { element, value, isChanged: () => state() !== first };
}
