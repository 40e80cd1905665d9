// The Insight tab: all questions together, or one trace.

import { get } from "../shared/api.js";
import { byId, fill } from "../shared/dom.js";
import { load } from "../shared/states.js";
import { overview } from "./overview.js";
import { trace } from "./trace.js";

const DAY = 86_400_000;
const LATEST = 60; // As many columns as a phone can show.

export function start() {
  byId("period").addEventListener("change", showOverview);
}

export function show(id) {
  byId("period").hidden = Boolean(id);
  fill(byId("findings"));
  if (!id) return showOverview();
  return load(byId("findings"), "Reading the trace", async (signal) =>
    trace(await get(`v1/traces/${encodeURIComponent(id)}`, {}, signal)),
  );
}

function showOverview() {
  const days = Number(byId("period").value);
  const since = days ? new Date(Date.now() - days * DAY) : null;
  return load(byId("findings"), "Adding up the traces", async (signal) => {
    const [report, { traces }] = await Promise.all([
      get("v1/report", { since: since?.toISOString() }, signal),
      get("v1/traces", { limit: LATEST }, signal),
    ]);
    return overview(report, traces.filter((one) => !since || new Date(one.started) >= since));
  });
}
