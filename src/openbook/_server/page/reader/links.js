// Where a document's links lead: to the web in a new tab, or to a place in the book. Any other stays text.

import { get } from "../shared/api.js";
import { h, outsideLink } from "../shared/dom.js";

const SCHEME = /^[^/?#]*:|^[/\\]{2}/;

/** For `blocks`. `follow(target, element)` is called with { path, fragment }, and an empty path is this document. */
export function linker(follow) {
  return (address, words) => {
    if (/^mailto:/i.test(address)) return h("a.link", { href: address, title: address }, words);
    if (SCHEME.test(address)) return outsideLink(address, words);
    const [, path, fragment] = address.match(/^([^?#]*)[^#]*#?(.*)$/s).map(decoded);
    const onclick = (event) => follow({ path, fragment }, event.currentTarget);
    const onkeydown = (event) => event.key === "Enter" && onclick(event);
    return h("a.link", { role: "link", tabindex: 0, title: address, onclick, onkeydown }, words);
  };
}

/** The listed document that `path` means in the document `from`, if the user may read it. */
export async function linked(from, path) {
  const ids = candidates(from, path);
  const { documents } = await get("v1/documents", { where: JSON.stringify({ document: ids }) });
  return ids.map((id) => documents.find((one) => one.document === id)).find(Boolean);
}

/** A site's generator adds or drops an ending, and its root may be any folder above the document. */
function candidates(from, path) {
  const folders = from.split("/").slice(0, -1);
  const bases = path.startsWith("/") ? [[], ...folders.map((_, at) => folders.slice(0, at + 1))] : [folders];
  return bases.slice(0, 6).flatMap((base) => {
    const parts = [...base];
    for (const part of path.split("/")) {
      if (part === "..") parts.pop();
      else if (part && part !== ".") parts.push(part);
    }
    const id = parts.join("/");
    return [id, `${id.replace(/\.html?$/, "")}.md`, `${id}/index.md`, `${id}/README.md`];
  });
}

/** The index in `text` of the heading or anchor that `fragment` names, or -1. */
export function placeOf(text, fragment) {
  const slug = (words) => words.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const named = [`name="${fragment}"`, `id="${fragment}"`, `{#${fragment}}`].map((one) => text.indexOf(one));
  const anchor = named.find((index) => index >= 0);
  if (anchor !== undefined) return text.lastIndexOf("\n", anchor) + 1;
  const headings = [...text.matchAll(/^#{1,6} +(.*)/gm)];
  return headings.find((heading) => slug(heading[1].replace(/<[^<>]*>|\]\([^()]*\)/g, "")) === slug(fragment))?.index ?? -1;
}

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}
