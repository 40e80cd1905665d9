// Keep in view what the reader was opened for: the quote, or the place that a link named.

import { byId } from "../shared/dom.js";

const MARGIN = 24; // Pixels.

export function reveal() {
  const body = byId("reader-body");
  const target = body.querySelector("mark, .target");
  body.scrollTop = 0;
  if (!target) return;
  const sideways = target.closest(".pdf-sheet, .scroller");
  if (sideways) sideways.scrollLeft += offset(target, sideways).left - MARGIN;
  const { top } = offset(target, body);
  if (target.matches(".prose .target")) body.scrollTop = top - MARGIN;
  else if (top > body.clientHeight * 0.7) body.scrollTop = top - body.clientHeight / 3;
}

/** Let `resize` change the size of a PDF's page, and stay on its quote, or else on what was in the middle. */
export function holding(sheet, resize) {
  const body = byId("reader-body");
  const middle = (body.scrollTop + body.clientHeight / 2) / body.scrollHeight;
  resize();
  if (sheet.querySelector(".target")) reveal();
  else body.scrollTop = middle * body.scrollHeight - body.clientHeight / 2;
}

function offset(element, within) {
  const [inner, outer] = [element, within].map((one) => one.getBoundingClientRect());
  return { left: inner.left - outer.left, top: inner.top - outer.top };
}
