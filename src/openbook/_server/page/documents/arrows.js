// The tree by keyboard. Arrows move among its rows, and Tab stops in only one of them, so it is soon passed.

import { byId } from "../shared/dom.js";

let stop = null;

const rows = () => [...byId("listing").querySelectorAll(".row")].filter((row) => !row.closest(".inside[hidden]"));
const focus = (row) => row?.querySelector(".row-main").focus();

export function startArrows() {
  byId("listing").addEventListener("keydown", move);
  byId("listing").addEventListener("focusin", ({ target }) => {
    if ((target.closest(".row") ?? stop) === stop) return;
    stop = target.closest(".row");
    settleStop();
  });
  byId("filter").addEventListener("keydown", (event) => {
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    focus(rows()[0]);
  });
}

/** Call this after rows have come or gone. */
export function settleStop() {
  const all = rows();
  if (!all.includes(stop)) stop = all[0];
  for (const row of all) for (const one of row.querySelectorAll("button, a")) one.tabIndex = row === stop ? 0 : -1;
}

/** After `redraw`, the focus is on the same row, or on the one that took its place. */
export async function keepingPlace(redraw) {
  const hadFocus = byId("listing").contains(document.activeElement);
  if (!(await redraw(), stop?.isConnected)) {
    const all = rows();
    stop = all.find((row) => row.dataset.key === stop?.dataset.key) ?? (hadFocus ? nearest(all, stop?.dataset.key) : null);
    if (hadFocus && document.activeElement === document.body) (stop?.querySelector(".row-main") ?? byId("filter")).focus();
  }
  settleStop();
}

function nearest(all, key) {
  return all.find((row) => row.dataset.key > key) ?? all.at(-1);
}

function move(event) {
  const row = event.target.closest(".row");
  if (!row || event.altKey || event.ctrlKey || event.metaKey) return;
  const [all, main] = [rows(), row.querySelector(".row-main")];
  const at = all.indexOf(row);
  const step = {
    ArrowDown: () => focus(all[at + 1]),
    ArrowUp: () => (at ? focus(all[at - 1]) : byId("filter").focus()),
    ArrowRight: () => (main.ariaExpanded === "false" ? main.click() : main.ariaExpanded && focus(all[at + 1])),
    ArrowLeft: () => (main.ariaExpanded === "true" ? main.click() : focus(row.closest(".inside")?.previousSibling)),
    Home: () => focus(all[0]),
    End: () => focus(all.at(-1)),
  }[event.key];
  if (!step) return;
  event.preventDefault();
  step();
}
