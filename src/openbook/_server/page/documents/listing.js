// The documents, as folders that open in place. The server sends one page of one folder at a time.

import { get } from "../shared/api.js";
import { button, byId, fill, h, say } from "../shared/dom.js";
import { count, number } from "../shared/format.js";
import { session } from "../shared/session.js";
import { empty, load } from "../shared/states.js";
import { keepingPlace, settleStop } from "./arrows.js";
import { documentRow, folderRow, removedRow } from "./rows.js";

const PAGE = 100;
const FEW = 20; // A book of so many documents is shown with every folder open.

const opened = new Map(); // Whether the user left each folder open. It outlives a redraw, as `pages` does.
const pages = new Map(); // How many pages each list shows.
let shown = null;

/** `wanted` has `search`, `names` to see as, `removed`, and `onChange`. */
export function showTree(wanted) {
  if (JSON.stringify(wanted) !== JSON.stringify(shown)) pages.clear();
  shown = wanted;
  return keepingPlace(() =>
    load(byId("listing"), "Listing the documents", async (signal) => {
      const top = await branch({ ...wanted, signal, folder: "", key: "" });
      if (wanted.search) say(`${number(top.total)} found.`);
      if (!session.me.admin) byId("holdings").textContent = `${count(top.under, "document")} that you may read.`;
      const seen = `Somebody in ${wanted.names.join(" and ")} sees ${count(top.under ?? 0, "document")}.`;
      const note = wanted.removed ? "These no longer answer, but the book keeps their text until you erase it." : seen;
      top.list.ariaLabel = wanted.removed ? "Removed documents" : "Documents";
      top.list.classList.add("card");
      return [(wanted.removed ? top.total > 0 : wanted.names.length > 0) && h("p.tree-note", {}, note), top.total ? top.list : nothing(wanted)];
    }),
  );
}

/** The list of one folder, or of one search. `key` tells it from the same folder elsewhere in a search's results. */
async function branch(place) {
  const { folder, search, names, removed, signal, key } = place;
  const list = h("ul.tree");
  let [offset, total, under] = [0, 0, 0];

  async function extend() {
    const query = { search, offset, limit: PAGE };
    const page = await (removed ? get("v1/removed", query, signal) : get("v1/tree", { ...query, folder, names }, signal));
    ({ total, under } = page);
    const inner = { ...place, isSmall: place.isSmall ?? (!search && under <= FEW) };
    const items = [
      ...(await Promise.all((page.folders ?? []).map((one) => folderItem(one, inner, total === 1)))),
      ...page.documents.map((one) => h("li.document", {}, (removed ? removedRow : documentRow)(one, place))),
    ];
    offset += PAGE;
    list.querySelector(":scope > .more")?.remove();
    list.append(...items, ...(offset < total ? [moreItem()] : []));
    return items;
  }

  function moreItem() {
    const fault = h("span.fault", { role: "alert" });
    const more = button(".row-main", showMore, "Show more", h("span.hint", {}, `${number(offset)} of ${number(total)}`));
    async function showMore() {
      if (more.ariaDisabled) return;
      more.ariaDisabled = "true";
      try {
        (await extend())[0]?.querySelector(".row-main").focus();
        pages.set(key, offset / PAGE);
      } catch (error) {
        [fault.textContent, more.ariaDisabled] = [error.message, null];
      }
      settleStop();
    }
    return h("li.more", {}, h("div.row", {}, more, fault));
  }

  do await extend();
  while (offset < Math.min(total, (pages.get(key) ?? 1) * PAGE));
  return { list, total, under };
}

async function folderItem(one, place, isAlone) {
  const inside = h("div.inside");
  const inner = { ...place, folder: one.path, search: "", key: `${place.key}\n${one.path}` };
  const row = folderRow(one, place, () => {
    opened.set(one.path, !isOpen());
    setOpen(!isOpen());
  });
  const toggle = row.querySelector(".row-main");
  const isOpen = () => toggle.ariaExpanded === "true";

  async function setOpen(open) {
    toggle.ariaExpanded = String(open);
    inside.hidden = !open;
    // It is read anew each time, so a folder never shows what was there an hour ago.
    if (open) await load(fill(inside), "Opening", async () => (await branch(inner)).list);
    if (inside.isConnected) settleStop();
  }

  await setOpen(opened.get(one.path) ?? (isAlone || place.isSmall));
  return h("li.folder", {}, row, inside);
}

function nothing({ search, names, removed }) {
  if (search) return empty("No document matches", "This looks only at names and titles. To search the text, ask a question.");
  if (removed) return empty("Nothing to erase", "The book keeps the text of no removed document.");
  if (names.length) return empty("No document is open to them", "Names are compared exactly, capitals too.");
  if (!session.me.admin) return empty("No document is open to you", "Ask whoever runs this book for access.");
  return empty("No documents yet", "Drop some files above, or run ", h("code", {}, "openbook add FOLDER"), ".");
}
