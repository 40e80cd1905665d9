// A dialog that is made when it is needed, and gone when it closes.

import { button, h } from "./dom.js";

let made = 0;

/**
 * Resolves, once it has closed, to what the chosen action's `run` gave; or to undefined if it was cancelled.
 * An action is `{label, kind, run}`, and Enter in a field runs the last one. A failure is shown, and the dialog stays.
 */
export function modal({ title, content, actions, cancel = "Cancel", dismissible = true }) {
  const [id, fault] = [`modal-${++made}`, h("p.fault", { role: "alert" })];
  let [running, result] = [null, undefined];

  async function attempt(run) {
    fault.textContent = "";
    dialog.ariaBusy = "true";
    try {
      result = await run();
      dialog.close();
    } catch (error) {
      fault.textContent = error.message;
      if (!dialog.open) dialog.showModal(); // Closing it must not hide that the step failed.
    }
    dialog.ariaBusy = running = null;
  }

  const choose = (action) => (event) => {
    event.preventDefault();
    running ??= Promise.resolve().then(() => attempt(action.run));
  };
  const buttons = actions.map((action, at) =>
    h(`button${action.kind ?? ""}`, at < actions.length - 1 ? { type: "button", onclick: choose(action) } : {}, action.label),
  );
  const leave = cancel && button("", () => dialog.close(), cancel);
  const parts = [h("h2", { id }, title), content, fault, h("div.buttons", {}, leave, buttons)];
  const form = h("form", { onsubmit: choose(actions.at(-1)) }, parts);
  const dialog = h("dialog.modal", { "aria-labelledby": id, closedby: !dismissible && "none" }, form);
  dialog.oncancel = () => dismissible; // For browsers that lack `closedby`.
  // The first focus is never on what can't be undone.
  if (leave && !form.querySelector("[autofocus]")) leave.autofocus = true;
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = async () => {
      await running;
      if (dialog.open) return;
      dialog.remove();
      resolve(result);
    };
  });
}
