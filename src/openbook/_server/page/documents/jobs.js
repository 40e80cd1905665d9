// An upload: its progress, then what it did.

import { follow, request } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { capitalized, number } from "../shared/format.js";

const COUNTS = ["added", "updated", "removed", "unchanged"];

/** Draws its progress in `element`, and resolves to its report. */
export async function runJob(element, first, path, options) {
  const draw = ({ stage, done, total }) => {
    const bar = h("progress", { "aria-label": stage, max: total || null, value: total ? done : null });
    fill(element, h("span.hint", {}, capitalized(stage), total > 1 && ` ${number(done)} of ${number(total)}`), bar);
  };
  draw({ stage: first });
  return follow(await request(path, options), { progress: draw }, "report");
}

/** "Added" for one document, and "3 added, 1 failed" for several. */
export function summary(report) {
  const counts = [
    ...COUNTS.map((name) => [name, report[name]]),
    ...["failed", "skipped"].map((name) => [name, report[name].length]),
  ].filter(([, documents]) => documents > 0);
  if (counts.length === 1 && counts[0][1] === 1) return capitalized(counts[0][0]);
  return counts.map(([name, documents]) => `${number(documents)} ${name}`).join(", ") || "Nothing changed";
}

export function summaryTag(report) {
  const tone = report.failed.length ? "bad" : report.skipped.length ? "warn" : "good";
  return h(`span.tag.${tone}`, {}, summary(report));
}
