// The Documents tab. Anyone browses what they may read; an admin also changes the book and sees its health.
// Its address keeps the search, and for an admin what is shown: #documents?search=leave&as=hr, or ?show=removed.

import { byId } from "../shared/dom.js";
import { namesIn, onTyped } from "../shared/fields.js";
import { session } from "../shared/session.js";
import { startArrows } from "./arrows.js";
import { showHealth } from "./health.js";
import { clearOutcome } from "./outcome.js";
import { showTree } from "./listing.js";
import { startUploads } from "./uploads.js";

const FIELDS = { search: "filter", as: "see-as", show: "shelf-shown" };

const fields = () => Object.entries(FIELDS).map(([name, id]) => [name, byId(id)]).filter(([, field]) => field);

export function start() {
  startArrows();
  onTyped(byId("tree-tools"), () => {
    if (byId("documents").hidden) return;
    const query = new URLSearchParams(fields().map(([name, field]) => [name, field.value]).filter(([, value]) => value));
    history.replaceState(history.state, "", `#documents${query.size ? `?${query}` : ""}`);
    draw();
  });
  if (session.me.admin) startUploads(refresh);
}

export function show(_, params) {
  for (const [name, field] of fields()) field.value = params.get(name) ?? "";
  clearOutcome();
  return refresh();
}

function refresh() {
  return Promise.all([draw(), session.me.admin && showHealth(refresh)]);
}

function draw() {
  const { admin } = session.me;
  const removed = admin && byId("shelf-shown").value === "removed";
  if (admin) byId("see-as").disabled = removed;
  const names = admin && !removed ? namesIn(byId("see-as")) : [];
  return showTree({ search: byId("filter").value.trim(), names, removed, onChange: refresh });
}
