// Line icons on a grid of 24. They are decoration: the control that holds one carries the label.

import { h } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";

const PATHS = {
  alert: "M12 4 3 20h18zM12 10v4.5M12 17.2v.1",
  back: "M14 6l-6 6 6 6",
  close: "M6 6l12 12M18 6 6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  down: "M7 14V4H3.5v10zM7 14l4 7c2 0 3-1.5 2.5-3.5L13 15h5.5c1.5 0 2.3-1.2 2-2.5L19 6c-.3-1.2-1-2-2.5-2H7",
  download: "M12 4v11M7 10l5 5 5-5M5 20h14",
  file: "M6 3h8l5 5v13H6zM14 3v5h5M9.5 13h6M9.5 17h6",
  filter: "M4 6h16M7 12h10M10 18h4",
  folder: "M3 6h6l2 2.5h10V19H3z",
  forward: "M10 6l6 6-6 6",
  info: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 11v5.5M12 7.7v.1",
  list: "M4 5h16v14H4zM9.5 5v14",
  lock: "M5.5 11h13v9h-13zM8.5 11V7.5a3.5 3.5 0 0 1 7 0V11",
  moon: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  outside: "M9 6h9v9M18 6 6 18",
  pencil: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  people: "M9 5a3.2 3.2 0 1 0 0 6.4A3.2 3.2 0 0 0 9 5M3 19.5c0-6.5 12-6.5 12 0M15.5 5.3a3.2 3.2 0 0 1 0 5.8M17.5 15c2 .6 3.5 2 3.5 4.5",
  plus: "M12 5v14M5 12h14",
  send: "M12 19V5M6 11l6-6 6 6",
  stop: "M7 7h10v10H7z",
  talk: "M4 5h16v11h-9l-4.5 4v-4H4z",
  trash: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  up: "M7 10v10H3.5V10zM7 10l4-7c2 0 3 1.5 2.5 3.5L13 9h5.5c1.5 0 2.3 1.2 2 2.5L19 18c-.3 1.2-1 2-2.5 2H7",
};

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}

export function iconButton(name, label, onclick) {
  return h("button.quiet.square", { type: "button", title: label, "aria-label": label, onclick }, icon(name));
}
