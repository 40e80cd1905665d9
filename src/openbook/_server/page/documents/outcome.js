// What a change did. It stays in sight until it is dismissed, since its row may have gone.

import { byId, fill, h } from "../shared/dom.js";
import { iconButton } from "../shared/icons.js";

export function showOutcome(done, warnings = []) {
  const notes = warnings.map(({ document, message }) => h("li", {}, document && [h("strong", { dir: "auto" }, document), ": "], message));
  const dismiss = iconButton("close", "Dismiss", () => {
    clearOutcome();
    byId("filter").focus({ preventScroll: true });
  });
  const words = h("div", {}, h("p", {}, done), notes.length > 0 && h("ul", { tabindex: "0" }, notes));
  fill(byId("outcome"), h("div.notice.good", {}, words, dismiss));
}

export function clearOutcome() {
  fill(byId("outcome"));
}
