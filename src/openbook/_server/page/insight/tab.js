// The Insight tab: all questions together, or one trace.

import { get } from "../shared/api.js";
import { byId, fill } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { load } from "../shared/states.js";
import { choose, chosenCount, select, since } from "./address.js";
import { overview } from "./overview.js";
import { isNarrowed, questions } from "./questions.js";
import { trace } from "./trace.js";

const CHARTED = 60; // As many columns as a phone can show.

export function start() {
  byId("period").addEventListener("change", () => {
    choose({ days: byId("period").value });
    showOverview();
  });
}

export async function show(id) {
  byId("period").hidden = Boolean(id);
  fill(byId("findings"));
  if (id) {
    const reading = async (signal) => trace(await get(`v1/traces/${encodeURIComponent(id)}`, {}, signal));
    return load(byId("findings"), "Reading the trace", reading);
  }
  const days = chosenCount("days");
  select(byId("period"), String(days ?? ""), `Last ${count(days ?? 0, "day")}`);
  if (!(await showOverview()) || !isNarrowed()) return;
  const list = byId("findings").querySelector(".asked-list");
  list?.focus({ preventScroll: true });
  list?.parentElement.scrollIntoView();
}

function showOverview() {
  return load(byId("findings"), "Adding up the traces", async (signal) => {
    const [report, latest] = await Promise.all([
      get("v1/report", { since: since() }, signal),
      get("v1/traces", { since: since(), limit: CHARTED }, signal),
    ]);
    return [overview(report, latest.traces), latest.total > 0 && (await questions(latest.askers))];
  });
}
