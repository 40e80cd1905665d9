// The form of a correction, new or old, in a dialog.

import { post } from "../shared/api.js";
import { button, fill, h } from "../shared/dom.js";
import { namesIn } from "../shared/fields.js";
import { warning } from "../shared/states.js";

const READERS_NEEDED = "This book keeps some documents from some people. Name who gets this answer, or write everyone.";

/** `given` fills the fields; with an `id` that correction is edited. Resolves to what was saved, or to null. */
export function correctionForm(given = {}) {
  const readers = given.readers?.length === 1 ? given.readers[0].join(", ") : "";
  const question = h("input", { required: true, dir: "auto", autocomplete: "off", value: given.question });
  const answer = h("textarea", { required: true, rows: 4, dir: "auto", autofocus: Boolean(given.question) }, given.answer);
  const allow = h("input", { autocomplete: "off", spellcheck: "false", value: readers });
  const expect = h("input", { dir: "auto", autocomplete: "off", value: given.expect });
  const fault = h("p.fault", { role: "alert" });
  const save = h("button.primary", {}, "Save");
  let saved = null;

  async function submit(event) {
    event.preventDefault();
    if (save.ariaDisabled) return;
    const names = namesIn(allow);
    if (readers && !names.length) return refuse("Name who gets this answer, or write everyone.", allow);
    const fields = { question: question.value, answer: answer.value, expect: expect.value };
    // Readers that were left as they were have not been named anew.
    if (names.length && allow.value !== readers) fields.allow = names;
    save.ariaDisabled = "true";
    fill(save, "Saving");
    try {
      saved = await (given.id ? post("v1/corrections/edit", { id: given.id, ...fields }) : create(fields, given.cited));
      dialog.close();
    } catch (error) {
      if (error.code === "readers_needed") refuse(READERS_NEEDED, allow);
      else refuse(error.message, save);
    }
    save.ariaDisabled = null;
    fill(save, "Save");
  }

  function refuse(message, control) {
    fill(fault, message);
    control.focus();
  }

  const held = given.names?.filter((name) => name !== "everyone") ?? [];
  const form = h(
    "form",
    { onsubmit: submit },
    h("h2", { id: "correction-title" }, given.id ? "Edit the correction" : "Correct an answer"),
    field("Question", question, "Write it so that it stands alone. Other wordings of it get this answer too."),
    field("Right answer", answer, "Askers get it word for word."),
    field("Who gets it", allow, `Names with commas between them, or everyone.${held.length ? ` The asker held ${held.join(", ")}.` : ""}`),
    field("Words that a test must find", expect, "It is also a golden question. If this is empty, eval looks for the whole answer."),
    fault,
    h("div.buttons", {}, button("", () => dialog.close(), "Cancel"), save),
  );
  const dialog = h("dialog.correction-form", { "aria-labelledby": "correction-title" }, form);
  return shown(dialog).then(() => saved);
}

/** Only the reply to a save has any, such as for a reader's name that nothing else knows. */
export const warningsOf = (saved) => saved.warnings.length > 0 && h("div.correction-warnings", { role: "alert" }, saved.warnings.map(warning));

/** A page that the wrong answer cited may have gone since. The server then finds the one that answers now. */
async function create(fields, cited = []) {
  try {
    return await post("v1/correct", { ...fields, overrules: cited.length ? cited : null });
  } catch (error) {
    if (error.code !== "not_found") throw error;
    return post("v1/correct", fields);
  }
}

function field(label, control, hint) {
  const id = `correction-${label.toLowerCase().replaceAll(" ", "-")}`;
  control.setAttribute("aria-describedby", id);
  return h("div.field", {}, h("label.field", {}, label, control), h("p.hint", { id }, hint));
}

/** Resolves once it is closed, and gone from the page. */
export function shown(dialog) {
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.remove())));
}
