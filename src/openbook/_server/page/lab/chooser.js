// Choose one document of any number, by words of its name. This is the ARIA pattern of a combobox with a list.

import { get, isAbort } from "../shared/api.js";
import { fill, h, say } from "../shared/dom.js";
import { number, titleOf } from "../shared/format.js";

const OFFERED = 8;
const SETTLE = 200; // Milliseconds after the last key.

/** `input` names its list in `aria-controls`. It holds the chosen id, which may also be typed or pasted in full. */
export function chooser(input, onChoice) {
  const list = document.getElementById(input.getAttribute("aria-controls"));
  const [popup, note] = [list.parentElement, list.nextElementSibling];
  let [timer, searching, active] = [null, null, -1];

  async function search(words) {
    stop();
    searching = new AbortController();
    try {
      const { documents, total } = await offers(words, searching.signal);
      fill(list, documents.map(option));
      const more = total > documents.length ? `Showing ${documents.length} of ${number(total)}. Type to narrow them.` : "";
      note.textContent = documents.length ? more : "No document has such a name.";
    } catch (error) {
      if (isAbort(error)) return;
      fill(list);
      note.textContent = error.message;
    }
    list.hidden = !list.firstChild;
    expand(true);
    say(note.textContent);
  }

  function option({ document, title }, at) {
    const words = [titleOf({ document, title }), h("span.hint", { title: document }, document)];
    const attributes = { id: `${list.id}-${at}`, role: "option", dir: "auto", "data-id": document };
    return h("li", { ...attributes, onclick: () => choose(document) }, words);
  }

  function choose(id) {
    input.value = id;
    close();
    onChoice();
  }

  function expand(isOpen) {
    popup.hidden = !isOpen;
    input.ariaExpanded = String(isOpen && !list.hidden);
    activate(-1);
  }

  function activate(at) {
    active = at;
    [...list.children].forEach((one, index) => (one.ariaSelected = String(index === at)));
    list.children[at]?.scrollIntoView({ block: "nearest" });
    if (at < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[at].id);
  }

  function stop() {
    clearTimeout(timer);
    searching?.abort();
  }

  function close() {
    stop();
    expand(false);
  }

  input.addEventListener("input", () => {
    stop();
    activate(-1);
    timer = setTimeout(search, SETTLE, input.value);
  });
  input.addEventListener("click", () => popup.hidden && search(""));
  input.addEventListener("focus", () => input.select());
  input.addEventListener("blur", close);
  input.form.addEventListener("submit", close);
  popup.addEventListener("mousedown", (event) => event.preventDefault()); // The field keeps the focus.
  input.addEventListener("keydown", (event) => {
    const [step, options] = [{ ArrowDown: 1, ArrowUp: -1 }[event.key], list.children];
    if (event.key === "Escape") close();
    else if (step && popup.hidden) search("");
    else if (step) activate(Math.min(options.length - 1, Math.max(0, active + step)));
    else if (event.key === "Enter" && active >= 0) choose(options[active].dataset.id);
    else return;
    event.preventDefault();
  });
}

async function offers(words, signal) {
  if (!words.trim()) return get("v1/documents", { limit: OFFERED }, signal);
  // Folders that match come first, and are no use here.
  const page = (offset) => get("v1/tree", { search: words, limit: 100, offset }, signal);
  let [found, folders] = [await page(0), 0];
  while (found.folders.length === 100) found = await page((folders += 100));
  return { documents: found.documents.slice(0, OFFERED), total: found.total - folders - found.folders.length };
}
