// Remove or erase a document, after asking; or clear an upload's failure.

import * as reader from "../reader/panel.js";
import { post } from "../shared/api.js";
import { button, byId, h } from "../shared/dom.js";
import { iconButton } from "../shared/icons.js";
import { modal } from "../shared/modal.js";
import { showOutcome } from "./outcome.js";

export function removeButton(name, onChange) {
  return iconButton("trash", `Remove ${name}`, () => {
    const erase = h("input", { type: "checkbox" });
    const content = [
      h("p", {}, named(name), " will no longer be found or cited. A sync does not bring it back."),
      h("label.check", {}, erase, "Also erase its history. This can't be undone."),
      h("p.hint", {}, "You can also erase it later, under Removed."),
    ];
    confirm("Remove", content, name, () => erase.checked, onChange);
  });
}

export function eraseButton(name, onChange) {
  const erase = button("", () => {
    const cost = ", and the stored questions that drew on it, will be destroyed. This can't be undone, and a sync does not bring it back.";
    confirm("Erase", h("p", {}, "Every version of ", named(name), cost), name, () => true, onChange);
  }, "Erase");
  erase.ariaLabel = `Erase ${name}`;
  return erase;
}

/** Nothing is lost by it, so it does not ask. */
export function clearButton(name, onChange) {
  return iconButton("close", `Clear the failure of ${name}`, async (event) => {
    const row = event.currentTarget.closest("li");
    try {
      await post("v1/upload/dismiss", { document: name });
    } catch (error) {
      row.querySelector(".fault")?.remove();
      return row.firstChild.append(h("span.fault", { role: "alert" }, error.message));
    }
    showOutcome(`Cleared the failure of ${name}. No document has changed.`);
    byId("filter").focus({ preventScroll: true }); // This button is about to go.
    return onChange();
  });
}

const named = (name) => h("strong", { dir: "auto" }, name);

async function confirm(label, content, name, erases, onChange) {
  const run = () => post("v1/remove", { name, erase: erases() });
  const report = await modal({ title: `${label} this document?`, content, actions: [{ label, kind: ".danger", run }] });
  if (!report) return;
  reader.close();
  const others = report.removed > 1 ? `, with all it held (${report.removed} documents)` : "";
  showOutcome(`${erases() ? "Erased" : "Removed"} ${name}${others}.`, [...report.failed, ...report.warnings]);
  onChange();
}
