// The audit log, newest first. The address keeps its filters: #access?who=ada&document=docs/hr/.

import { get, request, whole } from "../shared/api.js";
import { byId, h, say } from "../shared/dom.js";
import { onTyped } from "../shared/fields.js";
import { number } from "../shared/format.js";
import { iconButton } from "../shared/icons.js";
import { empty, load } from "../shared/states.js";

const PAGE = 50;
const NAMED = 2; // Of an event's documents. The others are folded away.
const TRACED = ["ask", "search", "trace"]; // Their detail starts with a trace's id.
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

let newest = null; // Later pages end here too, or each new event would shift them.

const fields = () => [...byId("audit-filters").querySelectorAll("input")];
const typed = () => Object.fromEntries(fields().map((one) => [one.name, one.value.trim()]).filter(([, value]) => value));

export function startAudit() {
  onTyped(byId("audit-filters"), () => {
    if (byId("access").hidden) return;
    const query = new URLSearchParams(typed());
    history.replaceState(history.state, "", `#access${query.size ? `?${query}` : ""}`);
    draw(0);
  });
  byId("audit-csv").addEventListener("click", download);
}

export function showAudit(params) {
  if (params) for (const field of fields()) field.value = params.get(field.name) ?? "";
  return draw(0);
}

/** The days are the admin's own, as the times shown are. */
function filters() {
  const { since, until, ...others } = typed();
  const instant = (day, time) => day && (new Date(`${day}T${time}`).toJSON() ?? day);
  return { ...others, since: instant(since, "00:00:00"), until: instant(until, "23:59:59.999") };
}

function draw(offset) {
  return load(byId("audit"), "Reading the log", async (signal) => {
    const query = { ...filters(), ...(offset > 0 && { until: newest }), limit: PAGE, offset };
    const { events, more } = await get("v1/audit", query, signal);
    if (!offset) newest = events.at(-1)?.time;
    if (!events.length) return empty("No events", Object.keys(typed()).length ? "A filter takes a whole name, with its capitals." : "Nothing is logged yet, or audit.keep is 0.");
    return [h("ul.rows.card.events", { "aria-label": "Events" }, events.toReversed().map(row)), pager(offset, events.length, more)];
  });
}

function row({ time, who, action, documents, detail }) {
  const names = (some) => some.map((name) => h("p", { dir: "auto" }, name));
  const rest = h("details.folded", {}, h("summary", {}, `${number(documents.length - NAMED)} more`));
  rest.addEventListener("toggle", () => rest.append(...names(documents.slice(NAMED))), { once: true });
  const [, trace, words] = (TRACED.includes(action) && detail.match(/^(\w+)(.*)/s)) || [null, null, detail];
  return h(
    "li",
    {},
    h("time.hint", { datetime: time }, TIME.format(new Date(time))),
    h("strong", { dir: "auto" }, who),
    h("span", {}, h("span.tag", {}, action)),
    h(
      "div.touched",
      {},
      names(documents.slice(0, NAMED)),
      documents.length > NAMED && rest,
      detail && h("p.hint", { dir: "auto" }, trace && h("a.link", { href: `#insight/${trace}` }, "Trace"), words),
    ),
  );
}

function pager(offset, shown, more) {
  if (!offset && !more) return null;
  const step = (name, label, to, possible) => {
    const stepper = iconButton(name, label, async () => {
      if (possible && (await draw(to))) byId("audit").querySelector(`[aria-label="${label}"]`)?.focus({ preventScroll: true });
      if (possible) byId("audit-filters").scrollIntoView();
    });
    stepper.ariaDisabled = String(!possible);
    return stepper;
  };
  const place = `${number(offset + 1)} to ${number(offset + shown)}`;
  say(`Events ${place}.`);
  return h("div.pager", {}, step("back", "Newer", offset - PAGE, offset > 0), place, step("forward", "Older", offset + PAGE, more));
}

async function download() {
  byId("audit-fault").textContent = "";
  try {
    const response = await request("v1/audit", { query: { ...filters(), format: "csv" } });
    const href = URL.createObjectURL(await whole(response.blob()));
    h("a", { href, download: "audit.csv" }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    byId("audit-fault").textContent = error.message;
  }
}
