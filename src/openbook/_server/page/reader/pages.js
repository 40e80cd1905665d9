// A PDF's own pages. The server draws each as a picture, so no PDF is ever opened in the browser.

import { request } from "../shared/api.js";
import { button, fill, h, say } from "../shared/dom.js";
import { iconButton } from "../shared/icons.js";
import { load, warning } from "../shared/states.js";
import { imageOf } from "./figures.js";
import { holding, reveal } from "./scrolling.js";

const NOT_MARKED = "The quote could not be marked on this picture. The Text view marks it.";

export async function pages(shown, quote, signal) {
  const last = shown.pages.at(-1).page;
  const quoted = shown.pages.filter((one) => quote && Math.max(one.start, quote.start) < Math.min(one.end, quote.end));
  const numbers = quoted.map((one) => one.page);
  let page = numbers[0] ?? 1;
  const draw = (signal) => picture(shown, page, numbers.includes(page) && quote, signal);
  const sheet = h("div.pdf-sheet", { tabindex: 0 }, await draw(signal));
  const [place, rest] = [h("span"), h("p.goes-on")];
  const back = iconButton("back", "Previous page", () => turn(-1));
  const forward = iconButton("forward", "Next page", () => turn(1));

  function label() {
    place.textContent = `Page ${page} of ${last}`;
    // Not `disabled`, which would drop the keyboard's focus on the last page.
    back.ariaDisabled = String(page === 1);
    forward.ariaDisabled = String(page === last);
    const at = numbers.indexOf(page);
    const [before, after] = at < 0 ? [] : [numbers[at - 1], numbers[at + 1]];
    const lead = (words, to) => to && button(".link", () => turn(to - page), `The quote ${words} page ${to}`);
    const hadFocus = rest.contains(document.activeElement);
    fill(rest, lead("comes from", before), lead("goes on to", after));
    if (hadFocus) rest.lastChild.focus();
  }

  async function turn(step) {
    if (page + step < 1 || page + step > last) return;
    page += step;
    label();
    say(place.textContent);
    if (await load(sheet, "Drawing", draw)) reveal();
  }

  const resize = () => (zoom.ariaPressed = String(sheet.classList.toggle("zoomed")));
  const zoom = button(".quiet", () => holding(sheet, resize), "Zoom");
  zoom.ariaPressed = "false";
  label();
  return [h("div.pager", {}, back, place, forward, zoom, rest), sheet];
}

async function picture(shown, page, quote, signal) {
  const query = { id: shown.document, version: shown.version, page, start: quote?.start, end: quote?.end };
  const response = await request("v1/document/page", { query, signal });
  const top = response.headers.get("X-Highlight-Top");
  const alt = `Page ${page}${top ? ", with the quote highlighted" : ""}. The Text view has its words.`;
  const image = await imageOf(response, alt);
  const at = { "--top": top, "--left": response.headers.get("X-Highlight-Left") };
  const pins = top && [h("span.pin", at), h("span.target", at)];
  return [quote && !top && warning({ message: NOT_MARKED }), h("figure", {}, image, pins)];
}
