// How a computed answer came about: its result, its SQL and the rows behind it.
// An answer carries only the SQL. The page runs that as the asker, so it shows no row that they may not read.

import { request, whole } from "../shared/api.js";
import { button, fill, h, say, table } from "../shared/dom.js";
import { count, number } from "../shared/format.js";
import { icon } from "../shared/icons.js";
import { failure, load, warning } from "../shared/states.js";
import { chart, isGrouped } from "./chart.js";

const ROWS_SHOWN = 100; // Enough to see what was counted. More are read in a spreadsheet.
const MOST_ROWS = 10_000; // The server's limit for one result.
const CHANGED = "The table has changed since this answer, and these are its rows now. Ask again.";

/**
 * An `element`, and a promise that its result has `loaded`. The answer's own warnings are `told`, and not repeated.
 * The SQL runs in the question's `scope`, and an answer that was `asked` earlier gets the result that it had then.
 */
export function computed(query, told, scope, asked) {
  const isOfThePast = scope.at && !(asked?.slice(0, 10) <= scope.at); // A date means the end of its day.
  const then = isOfThePast ? scope : { ...scope, at: asked };
  const untold = (warnings = []) => warnings.filter((one) => !told.some(({ message }) => message === one.message));
  const [top, rows] = [h("div.query-part"), h("div.query-part")];
  let answered = null;

  const loaded = load(top, "Fetching the result", async (signal) => {
    answered = await run(query.sql, then, signal);
    return result(query, answered, then);
  });

  async function rowsBehind(signal) {
    const counted = await run(selecting("count(*)", query.behind), scope, signal);
    const found = await run(first(ROWS_SHOWN, query.behind), scope, signal);
    const hasChanged = answered && contents(answered) !== contents(await run(query.sql, scope, signal));
    const [[total]] = counted.rows;
    return [
      hasChanged && warning({ message: CHANGED }),
      untold(found.warnings).map(warning),
      grid("Rows behind the result", found),
      foot(shownOf(found.rows.length, total), download(query.document, "rows", query.behind, scope, total)),
    ];
  }

  const ontoggle = (event) => event.target.open && load(rows, "Fetching the rows", rowsBehind);
  const element = h(
    "section.query.card",
    { "aria-label": `Computed from ${query.document}` },
    top,
    query.behind && h("details", { ontoggle }, h("summary", {}, "Rows behind the result"), rows),
    h("details", {}, h("summary", {}, "SQL"), h("div.query-part", {}, h("pre", {}, query.sql))),
  );
  return { element, loaded };
}

/** The answer's text holds a result of one row whole, and may hold only the start of a longer one. */
function result(query, found, scope) {
  const total = found.rows.length;
  if (total < 2) return null;
  const isCut = total > ROWS_SHOWN && Number(query.sql.match(/\bLIMIT (\d+)[\s;]*$/i)?.[1]) === total;
  const cut = isCut && warning({ message: `The SQL stops at ${count(total, "row")}, so there may be more.` });
  const saving = download(query.document, "result", query.sql, scope, total);
  if (isGrouped(found)) return [chart(found), cut, foot(null, saving)];
  return [grid("Result", found), cut, foot(shownOf(Math.min(total, ROWS_SHOWN), total), saving)];
}

function grid(label, { columns, rows }) {
  const written = (value) => (value === null || typeof value === "string" ? value : JSON.stringify(value));
  const cell = (value) => h("span.cell", { dir: "auto" }, written(value));
  const made = table(label, columns, rows.slice(0, ROWS_SHOWN).map((row) => row.map(cell)));
  made.tabIndex = 0; // So that the keyboard scrolls it.
  return made;
}

const shownOf = (shown, total) => (shown < total ? `The first ${number(shown)} of ` : "") + count(total, "row");
const foot = (note, saving) => h("div.query-foot", {}, h("p.hint", {}, note), saving);
const contents = ({ rows }) => rows.map((row) => JSON.stringify(row)).sort().join();

/** The server writes the file, and makes its cells inert. */
function download(document, kind, sql, scope, total) {
  const isWhole = total <= MOST_ROWS;
  const stem = document.split("/").at(-1).replace(/\.\w+$/, "");
  const name = `${stem}-${isWhole ? "" : `first-${MOST_ROWS}-`}${kind}.csv`;
  const outcome = h("div.outcome");

  async function save() {
    try {
      const json = { sql: isWhole ? sql : first(MOST_ROWS, sql), ...scope, format: "csv" };
      const response = await request("v1/query", { json });
      const href = URL.createObjectURL(await whole(response.blob()));
      h("a", { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000); // Some browsers read it only once a place is chosen.
      fill(outcome);
      say(`Downloading ${name}.`);
    } catch (error) {
      fill(outcome, failure(error, save));
    }
  }

  const what = isWhole ? kind : `first ${count(MOST_ROWS, "row")}`;
  return [button(".quiet", save, icon("download"), `Download the ${what} as CSV`), outcome];
}

// On lines of its own, since it may end in a comment.
const selecting = (what, sql) => `SELECT ${what} FROM (\n${sql.replace(/[\s;]+$/, "")}\n)`;
const first = (most, sql) => `${selecting("*", sql)} LIMIT ${most}`;

/** A whole number that JavaScript would round keeps its digits, as text. */
async function run(sql, scope, signal) {
  const sent = await whole((await request("v1/query", { json: { sql, ...scope }, signal })).text());
  const isRounded = (value) => Number.isInteger(value) && !Number.isSafeInteger(value);
  return JSON.parse(sent, (_, value, parsed) => (isRounded(value) ? (parsed?.source ?? `about ${value}`) : value));
}
