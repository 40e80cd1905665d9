// Ask before a document is removed.

import * as reader from "../reader/panel.js";
import { post } from "../shared/api.js";
import { byId, say } from "../shared/dom.js";
import { iconButton } from "../shared/icons.js";

export function removeButton(name, onChange) {
  return iconButton("trash", `Remove ${name}`, async () => {
    if (!(await confirmRemoval(name))) return;
    reader.close();
    byId("filter").focus({ preventScroll: true }); // This button is about to go.
    onChange();
  });
}

/** Resolves to whether it was removed. */
function confirmRemoval(name) {
  const [dialog, confirm, cancel, fault] = ["", "-confirm", "-cancel", "-fault"].map((part) => byId(`removal${part}`));
  byId("removal-name").textContent = name;
  byId("erase").checked = false;
  fault.textContent = "";
  dialog.showModal();
  let removing = false;

  async function remove() {
    confirm.disabled = cancel.disabled = true;
    try {
      const report = await post("v1/remove", { name, erase: byId("erase").checked });
      const problems = [...report.failed, ...report.warnings];
      fault.textContent = problems.map((problem) => problem.message).join(" ");
      if (!problems.length) dialog.close();
      say(`Removed ${name}.`);
      return true;
    } catch (error) {
      fault.textContent = error.message;
      return false;
    } finally {
      confirm.disabled = cancel.disabled = false;
    }
  }

  return new Promise((resolve) => {
    cancel.onclick = () => dialog.close();
    dialog.onclose = () => resolve(removing);
    dialog.onsubmit = (event) => {
      event.preventDefault();
      removing = remove();
    };
  });
}
