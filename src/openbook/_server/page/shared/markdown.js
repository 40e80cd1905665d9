// Set Markdown for reading, with one stretch of it marked.
//
// Citations are offsets into the Markdown itself. Lezer's parser gives every piece as a pair of indexes into the one
// text, and makes no HTML, so a highlight is exact. HTML stays as it was typed and no image is fetched, so a document
// can load nothing. A link is only its words, unless the caller says where it leads.

import { Autolink, parser, Strikethrough, Table } from "../vendor/lezer-markdown.js";
import { h } from "./dom.js";
import { due, run, standIn } from "./marking.js";

const FENCE = /^ {0,3}(`{3,}|~{3,})/;
const BLOCK = /^(?:\||>|#{1,6} | *(?:[-*+•]|\d{1,9}[.)]) )/;
const RULE = /^[ :|]*-[-:| ]*$/;
const NAMELESS = /^[|\s]*$/; // Markdown has no table without a header, so such a table gets this one.
const DEFINITION = /^ {0,3}\[([^\]\n]{1,200})\]: +<?([^\s>]+)/gm;
const ANCHOR = /^<a (?:name|id)="[^"<>]*"><\/a>/; // It shows nothing, and names a place for links.
const HEADING_ID = / ?\{#[\w-]{1,200}\}$/;
const ENTITIES = new Map(
  Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\xa0", ndash: "–", mdash: "—", hellip: "…" }),
);
const DEEPEST = 24; // Of nested pieces. Further in, the text stays as it was typed.
const LONGEST = 20_000; // Of one paragraph. Pairing its marks may take the square of that.

// Rows are a table even without a header, as in a quote from the middle of one.
const Rows = { name: "Rows", endLeaf: (_, line, leaf) => (line.text[line.pos] === "|") !== leaf.content.startsWith("|") };
const Bounded = { name: "Bounded", before: "Escape", parse: (cx) => (cx.text.length > LONGEST ? cx.end : -1) };
const whole = parser.configure([
  Table,
  Strikethrough,
  Autolink,
  { remove: ["HTMLBlock"], parseBlock: [Rows], parseInline: [Bounded] },
]);
const inlineOnly = whole.configure({
  remove: [
    ...["LinkReference", "IndentedCode", "FencedCode", "Blockquote", "HorizontalRule", "BulletList", "OrderedList"],
    ...["ATXHeading", "SetextHeading", "Table", "Rows"],
  ],
});

/**
 * The blocks of `text` from index `from` to `to`. marking.js explains `marked` and `inserts`.
 * `link(address, words)` makes a link's element, or gives null.
 */
export function blocks(text, { from = 0, to = text.length, marked = [0, 0], inserts = [], link } = {}) {
  const source = { text, marked, inserts: [...inserts], link };
  const fence = openFence(text.slice(0, from));
  const opening = fence ? `${fence}\n` : "";
  const made = setBlocks(source, parsed(whole, opening + text.slice(from, to), from - opening.length).children);
  return [...made, ...source.inserts.map(({ element }) => element)];
}

export const startsBlock = (line) => BLOCK.test(line) || FENCE.test(line);

/** Plain text or source code, in which no character is markup. */
export function verbatim(text, { from, to, marked, inserts }) {
  return run({ text, marked, inserts: [...inserts] }, from, to);
}

/** One sentence, with no block around it. */
export function phrase(text, { link } = {}) {
  return setPhrase({ text, marked: [0, 0], inserts: [], link }, 0, text.length);
}

/** A tree of { name, from, to, children }, whose indexes count from `shift`. */
function parsed(reader, text, shift) {
  const cursor = reader.parse(text).cursor();
  const node = (depth) => {
    const made = { name: cursor.name, from: cursor.from + shift, to: cursor.to + shift, children: [] };
    if (depth === DEEPEST) return { ...made, name: "Typed" };
    if (cursor.firstChild()) {
      do made.children.push(node(depth + 1));
      while (cursor.nextSibling());
      cursor.parent();
    }
    return made;
  };
  return node(0);
}

/** The fence that is still open at the end of `before`, or null. */
function openFence(before) {
  let open = null;
  for (const [, fence] of before.matchAll(new RegExp(FENCE, "gm"))) {
    if (!open) open = fence;
    else if (fence.startsWith(open)) open = null;
  }
  return open;
}

const typed = ({ text }, { from, to }) => text.slice(from, to);
const named = (node, name) => node.children.filter((child) => child.name === name);
const isMark = (node) => node.name.endsWith("Mark");
const inserted = (source, end) => due(source, end).map(({ element }) => element);

// Blocks

function setBlocks(source, nodes) {
  return nodes.filter((node) => !isMark(node)).flatMap((node) => [...inserted(source, node.from + 1), block(source, node)]);
}

function block(source, node) {
  const level = node.name.match(/Heading(\d)/)?.[1];
  if (level) return heading(source, node, Number(level));
  switch (node.name) {
    case "Paragraph":
      return source.text[node.from] === "|" ? table(source, node) : h("p", { dir: "auto" }, inline(source, node));
    case "Table":
      return table(source, node);
    case "BulletList":
    case "OrderedList":
      return list(source, node);
    case "Blockquote":
      return h("blockquote", { dir: "auto" }, setBlocks(source, node.children));
    case "FencedCode":
    case "CodeBlock":
      return h("pre", {}, named(node, "CodeText").map(({ from, to }) => run(source, from, to)));
    case "HorizontalRule":
      return h("hr");
    default:
      return h("p.typed", { dir: "auto" }, run(source, node.from, node.to));
  }
}

function heading(source, node, level) {
  const to = node.to - (typed(source, node).match(HEADING_ID)?.[0].length ?? 0);
  const from = node.from + typed(source, node).match(node.name.startsWith("ATX") ? /^#+[ \t]*/ : /^/)[0].length;
  // The page's own headings take the first two levels.
  return h(`h${Math.min(6, level + 2)}`, { dir: "auto" }, inline(source, node, from, to));
}

/** An item keeps its written number, by which it may be cited. Only where the first is repeated do they count up. */
function list(source, node) {
  const items = node.children.filter((item) => !isMark(item));
  const numbers = items.map((item) => Number.parseInt(source.text.slice(item.from, item.from + 40)));
  const isOrdered = node.name === "OrderedList";
  const made = items.map((item, at) => {
    const value = isOrdered && (at === 0 || numbers[at] !== numbers[0]) && numbers[at];
    return h("li", { value }, item.name === "ListItem" ? setBlocks(source, item.children) : block(source, item));
  });
  return h(isOrdered ? "ol" : "ul", { dir: "auto" }, made);
}

function table(source, node) {
  const lines = [...typed(source, node).matchAll(/^([ \t>]*)(.+)/gm)].map((line) => ({
    text: line[2],
    from: node.from + line.index + line[1].length,
  }));
  const rows = lines.map((line, at) => {
    if (at < 2 && RULE.test(line.text)) return null; // Further down, dashes are a row's values.
    const tag = at === 0 && RULE.test(lines[1]?.text ?? "") ? "th" : "td";
    if (tag === "th" && NAMELESS.test(line.text)) return null;
    const cells = [...line.text.matchAll(/(\|(?!\s*$)|^(?!\|))((?:\\.|[^|\\]|\\$)*)/g)].map((cell) => {
      const from = line.from + cell.index + cell[0].length - cell[2].trimStart().length;
      return h(tag, { dir: "auto" }, setPhrase(source, from, from + cell[2].trim().length));
    });
    return h("tr", {}, cells);
  });
  return h("div.scroller", { tabindex: 0 }, h("table", {}, h("tbody", {}, rows)));
}

// Within a block

function setPhrase(source, from, to) {
  const children = parsed(inlineOnly, source.text.slice(from, to), from).children.flatMap((one) => one.children);
  return inline(source, { from, to, children });
}

function inline(source, node, from = node.from, to = node.to) {
  const pieces = [];
  let done = from;
  for (const child of node.children) {
    if (child.from < done || child.to > to) continue;
    const anchor = child.name === "HTMLTag" && source.text.slice(child.from, Math.min(to, child.to + 4)).match(ANCHOR);
    pieces.push(run(source, done, child.from), !anchor && piece(source, child));
    done = anchor ? child.from + anchor[0].length : child.to;
  }
  return [pieces, run(source, done, to)];
}

function piece(source, node) {
  if (isMark(node)) return null;
  const words = typed(source, node);
  switch (node.name) {
    case "Emphasis":
    case "StrongEmphasis":
      if (isLiteral(source, node)) return asTyped(source, node);
      return h(node.name === "Emphasis" ? "em" : "strong", {}, inline(source, node));
    case "Strikethrough":
      return h("s", {}, inline(source, node));
    case "InlineCode":
      return h("code", {}, inline(source, node));
    case "Escape":
      return run(source, node.from + 1, node.to);
    case "Entity":
      return standIn(source, node.from, node.to, decoded(words));
    case "HardBreak":
      return h("br");
    case "Link":
    case "Image":
      return link(source, node);
    case "Autolink":
      return inline(source, node);
    case "URL": {
      const scheme = /^www\./.test(words) ? "https://" : /^[^:/]+@/.test(words) ? "mailto:" : "";
      const shown = run(source, node.from, node.to);
      return source.link?.(scheme + unescaped(words), shown) ?? shown;
    }
    default:
      return /^<br ?\/?>$/i.test(words) ? h("br") : h("span.typed", {}, run(source, node.from, node.to));
  }
}

/** In 2*3*4 and __init__ the marks are meant, and to drop them would change what the text says. */
function isLiteral({ text }, { name, from, to }) {
  const isInWord = /\w/.test(text[from - 1] ?? "") || /\d/.test(text[to] ?? "");
  return (isInWord && (name === "Emphasis" || /\d/.test(text[from + 2]))) || /^__[a-z]+__$/.test(text.slice(from, to));
}

/** With its own marks, but with what it holds set as usual. */
function asTyped(source, node) {
  const children = node.children.filter((child) => !isMark(child) && child.name !== "LinkLabel");
  return inline(source, { ...node, children });
}

function link(source, node) {
  const [opening, closing] = named(node, "LinkMark");
  const address = opening && closing && addressOf(source, node, opening, closing);
  const [start, end] = source.marked;
  // Brackets that lead nowhere are only brackets. And a quote of the address alone must have something to mark.
  if (!address || (closing.from <= start && start < end && end <= node.to)) return asTyped(source, node);
  const pictures = inserted(source, node.to); // Each is a button, which a link can't hold.
  const label = [
    node.name === "Image" && h("span.typed", {}, opening.to < closing.from ? "Picture: " : "Picture"),
    inline({ ...source, link: null, definitions: new Map() }, node, opening.to, closing.from),
  ];
  const words = node.name === "Link" && opening.to === closing.from ? address : label;
  return [pictures, source.link?.(address, words) ?? h("span", { title: address.slice(0, 500) }, words)];
}

function addressOf(source, node, opening, closing) {
  const url = named(node, "URL").find((one) => one.from > closing.from);
  if (url) return unescaped(typed(source, url).replace(/^<|>$/g, ""));
  const key = (label) => label.trim().toLowerCase();
  source.definitions ??= new Map([...source.text.matchAll(DEFINITION)].map((one) => [key(one[1]), one[2]]));
  const label = source.text.slice(closing.to + 1, node.to - 1) || source.text.slice(opening.to, closing.from);
  return label.startsWith("^") ? null : source.definitions.get(key(label)); // A footnote is no link.
}

const unescaped = (address) => address.replace(/\\(?=[!-/:-@[-`{-~])/g, "").replaceAll("&amp;", "&");

function decoded(entity) {
  const code = entity[1] === "#" && Number(entity.slice(2, -1).replace(/^x/i, "0x"));
  return code > 31 && code < 0x110000 ? String.fromCodePoint(code) : (ENTITIES.get(entity.slice(1, -1)) ?? entity);
}
