// What a part of the page shows when it has no content: it waits, it is empty, or it failed.

import { isAbort } from "./api.js";
import { button, fill, h } from "./dom.js";
import { icon } from "./icons.js";

export function waiting(text) {
  return h("p.waiting", {}, h("span.spinner"), text);
}

export function empty(title, ...advice) {
  return h("div.empty", {}, h("p.empty-title", {}, title), h("p", {}, advice));
}

/** The server's messages put a command in backticks, as for a terminal. */
export function worded(message) {
  return message.split(/`(openbook [^`]*)`/).map((part, at) => (at % 2 ? h("samp", {}, part) : part));
}

export function failure(error, retry) {
  const text = h("p", {}, worded(error.message), " ", error.code && h("code", {}, error.code));
  return h("div.notice.bad", { role: "alert" }, icon("alert"), text, retry && button("", retry, "Try again"));
}

export function warning({ message, code }) {
  return h("div.notice", {}, icon("info"), h("p", {}, worded(message), " ", code && h("code", {}, code)));
}

const loads = new WeakMap();

/** Fill `element` with what `build(signal)` gives. Resolves to false if a newer load of that element aborted it. */
export async function load(element, label, build) {
  loads.get(element)?.abort();
  const controller = new AbortController();
  loads.set(element, controller);
  if (!element.firstChild) fill(element, waiting(label));
  element.ariaBusy = "true";
  try {
    const content = await build(controller.signal);
    if (!controller.signal.aborted) fill(element, content);
  } catch (error) {
    if (!isAbort(error)) fill(element, failure(error, () => load(element, label, build)));
  }
  if (controller.signal.aborted) return false;
  element.ariaBusy = null;
  return true;
}
