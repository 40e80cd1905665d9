// Build elements. A string always becomes a text node, so no document's text is ever parsed as HTML.

export const byId = (id) => document.getElementById(id);

/** `h("a.link", {href}, "text")`. Attributes and children that are null, undefined or false are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (!isPresent(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replace what an element holds. */
export function fill(element, ...children) {
  const content = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (isPresent(child)) content.append(child);
  element.replaceChildren(content);
  return element;
}

export function button(classes, onclick, ...children) {
  return h(`button${classes}`, { type: "button", onclick }, children);
}

/** A table that scrolls sideways by itself on a narrow screen. Each row is a list of cells. */
export function table(label, headings, rows) {
  const head = h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading)));
  const body = rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell))));
  return h("div.scroller", {}, h("table.data", { "aria-label": label }, h("thead", {}, head), h("tbody", {}, body)));
}

/** A link to a document's own address, or null: `javascript:` and `file:` addresses must not become links. */
export function outsideLink(uri, ...children) {
  if (!/^https?:\/\//i.test(uri ?? "")) return null;
  return h("a.link", { href: uri, target: "_blank", rel: "noopener noreferrer", title: uri }, children);
}

/** Tell a screen reader. */
export function say(text) {
  fill(byId("spoken"), h("p", {}, text));
}

function isPresent(value) {
  return value !== null && value !== undefined && value !== false;
}
