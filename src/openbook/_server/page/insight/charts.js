// Charts of plain elements. Every value is also there as text, for screen readers and for exact reading.

import { h } from "../shared/dom.js";

export function panel(title, note, ...content) {
  return h("section.card.panel", { "aria-label": title }, h("h2", {}, title), note && h("p.hint", {}, note), content);
}

/** A point has a `value`, a `tone`, a `title` and an `href`. The list of questions serves the keyboard. */
export function columns(label, points, format) {
  const most = Math.max(...points.map((point) => point.value)) || 1;
  const drawn = points.map(({ value, tone, title, href }) =>
    h(`a.${tone}`, { href, title, "aria-label": title, tabindex: -1, "--share": value / most }),
  );
  const axis = h("div.axis", {}, h("span", {}, format(most)), h("span", {}, format(most / 2)), h("span", {}, "0"));
  return h("div.columns", { role: "group", "aria-label": label }, axis, h("div.plot", {}, drawn));
}

export function legend(...entries) {
  return h("p.legend", {}, entries.map(([tone, name]) => h("span", {}, h(`span.key.${tone}`), name)));
}

/** Each is a name, a value and a note. */
export function figures(...entries) {
  const drawn = entries.map(([name, value, note]) =>
    h("div.card", {}, h("dt", {}, name), h("dd.figure", {}, value), h("dd.hint", {}, note)),
  );
  return h("dl.figures", {}, drawn);
}
