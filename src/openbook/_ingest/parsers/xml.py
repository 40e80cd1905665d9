"""Read XML of any vocabulary.

An element that has words of its own is a paragraph, and what lies inside it is emphasis. A few names that many
vocabularies share mark titles, lists and tables. In a file of data, each value is labelled with its element's name.
"""

import re
from collections.abc import Iterator
from html.entities import name2codepoint
from xml.etree.ElementTree import Element, ParseError, fromstring

from openbook._ingest.parsed import Parsed
from openbook._ingest.parsers import writing
from openbook._ingest.parsers.facts import described
from openbook._ingest.parsers.file import File, Found
from openbook._ingest.parsers.packages import attribute, local_name
from openbook._types import Problem

_PARAGRAPHS = {"p", "para", "simpara", "paragraph"}
_TITLES = {"title", "head", "heading", "h", "article-title"}
_SECTIONS = re.compile(r"sec|sect\d|section|chapter|div\d?|topic|abstract|appendix|part|item|entry")
_BLOCKS = _PARAGRAPHS | {"table", "table-wrap", "list", "ul", "ol", "itemizedlist", "orderedlist", "fig"}
_CELLS = {"td", "th", "entry", "cell", "c", "table-cell", "covered-table-cell"}
_CODE = {"pre", "programlisting", "codeblock", "screen", "preformat"}
_RAISED = {"sup", "superscript"}
_UNSEEN = {"style", "script", "del", "strike", "binary-data", "binData", "tracked-changes", "RDF"}
_BINARY = re.compile(r"[A-Za-z0-9+/=\r\n]{1000,}")
_ENTITY_OR_CDATA = re.compile(r"&(\w+);|<!\[CDATA\[.*?(?:\]\]>|\Z)", re.DOTALL)


def read(file: File) -> Iterator[Found]:
    text = file.text().strip()
    try:
        root = fromstring(_ENTITY_OR_CDATA.sub(_by_number, text)) if text else Element("empty")
    except ParseError as error:
        yield Problem(code="invalid_xml", message=f"It is not well-formed XML ({error}), so it was read as plain text.")
        yield Parsed(text=text, syntax="text")
        return
    if local_name(root.tag) == "html":
        from openbook._ingest.parsers.html import read_page

        yield read_page(text)
        return
    names = {local_name(element.tag) for element in root.iter()}
    if names & _RAISED:
        _mark_powers(root)
    is_prose = bool(names & _PARAGRAPHS) or local_name(root.tag) == "svg"
    title = next((element for element in root.iter() if local_name(element.tag) in _TITLES), None)
    stated = _words(title) if title is not None and (is_prose or title in root) else None
    journal = root.find(".//{*}article-meta//{*}article-title")
    yield described(writing.blocks(_blocks(root, is_prose, 1)), title=stated if journal is None else _words(journal))


def _by_number(found: re.Match[str]) -> str:
    """HTML's entities are declared in a DTD, which is never fetched. In CDATA they are plain text."""
    return f"&#{name2codepoint[found[1]]};" if found[1] in name2codepoint else found[0]


def _mark_powers(element: Element, before: str = "") -> str:
    """Given the text that stands just before the element, gives the text that it ends with."""
    if local_name(element.tag) in _RAISED:
        if writing.is_power(before, "".join(element.itertext())):
            element.text = f"^{element.text or ''}"
        return ""
    before, is_running_text = element.text or before, _has_words(element)
    for child in element:
        ending = _mark_powers(child, before)
        before = child.tail or (ending if is_running_text else "")
    return before


def _blocks(element: Element, is_prose: bool, level: int) -> Iterator[str]:
    name = local_name(element.tag)
    if name in _UNSEEN and is_prose:
        return
    if name in _CODE:
        yield writing.fenced("".join(element.itertext()))
    elif name.lower() in ("table", "tgroup") and (rows := _rows(element)):
        yield from (writing.paragraph(_words(part)) for part in element if local_name(part.tag) in ("title", "caption"))
        yield writing.table(rows)
    elif not is_prose:
        yield from _data(element, level)
    elif name in _TITLES and not any(local_name(child.tag) in _TITLES for child in element):
        yield writing.heading(_words(element), level)
    elif name in _PARAGRAPHS or _has_words(element):
        words = [element.text or ""]
        for child in element:
            if local_name(child.tag) in _BLOCKS:
                yield writing.paragraph(writing.one_line("".join(words)))
                yield from _blocks(child, is_prose, level)
                words = []
            else:
                words.append(_inline(child))
            words.append(child.tail or "")
        yield writing.paragraph(writing.one_line(_BINARY.sub("", "".join(words))))
    elif any(local_name(inner.tag) in _BLOCKS | _TITLES - {"article-title"} for inner in element.iter()):
        for child in element:
            yield from _blocks(child, is_prose, level + bool(_SECTIONS.fullmatch(name)))
    else:  # A name, a date or a reference, in many small parts.
        yield writing.paragraph(_words(element))


def _data(element: Element, level: int) -> Iterator[str]:
    name = local_name(element.tag)
    if not len(element) or _has_words(element) or _is_record(element):
        fields = _fields(element)
        lines = "\n".join(writing.list_item("-", f"{key}: {value}") for key, value in fields if value)
        yield f"{name}:\n{lines}" if lines and fields[0][0] != name else lines
        return
    yield "\n".join(
        [f"{name}:", *(f"- {local_name(key)}: {writing.one_line(value)}" for key, value in element.items())]
    )
    if len(element) > 1 and len({child.tag for child in element}) == 1 and all(map(_is_record, element)):
        records = [_fields(child) for child in element]
        keys = list(dict.fromkeys(key for record in records for key, _ in record))
        if len(keys) <= writing.RECORD_COLUMNS:
            yield writing.table(
                [keys, *([", ".join(v for k, v in record if k == key) for key in keys] for record in records)]
            )
            return
    for child in element:
        yield from _blocks(child, False, level)


def _is_record(element: Element) -> bool:
    """Whether it holds only values. Like children with several attributes each are records themselves."""
    listed = [child.tag for child in element if len(child.attrib) > 1]
    return len(listed) == len(set(listed)) and all(not len(child) or _has_words(child) for child in element)


def _fields(element: Element) -> list[tuple[str, str]]:
    """Its attributes, and its own words or those of each child."""
    fields = [(local_name(key), writing.one_line(value)) for key, value in element.items() if "XMLSchema" not in key]
    if _has_words(element):
        return [(local_name(element.tag), _words(element)), *fields]
    for child in element:
        name = local_name(child.tag)
        fields += [(key if key == name else f"{name} {key}", value) for key, value in _fields(child)]
    return fields


def _rows(table: Element) -> list[list[str]]:
    """Nothing for a database's export, whose rows have named values and no cells."""
    rows = []
    for row in table.iter():
        if local_name(row.tag).lower() in ("tr", "row", "table-row"):
            if any(local_name(cell.tag).lower() not in _CELLS for cell in row):
                return []
            cells: list[str] = []
            for cell in row:
                index, span = attribute(cell, "Index"), cell.get("colspan", "")  # The first is Excel's, from 1.
                cells += [""] * (min(int(index), writing.WIDEST_SPAN) - 1 - len(cells) if index.isdecimal() else 0)
                cells += [_words(cell)] + [""] * (min(int(span), writing.WIDEST_SPAN) - 1 if span.isdecimal() else 0)
            rows.append(cells)
    return rows if any(rows) else []


def _has_words(element: Element) -> bool:
    return any(text and not text.isspace() for text in (element.text, *(child.tail for child in element)))


def _inline(element: Element) -> str:
    if local_name(element.tag) in ("del", "strike", "style", "script"):
        return ""
    if local_name(element.tag) in ("br", "break", "lb"):
        return " "
    space = "" if _has_words(element) else " "
    return (element.text or "") + space.join(filter(None, (_inline(child) + (child.tail or "") for child in element)))


def _words(element: Element) -> str:
    text = _BINARY.sub("", _inline(element))
    if re.search(r"</(?:p|div|a|li|b|i|em|strong)>|<br ?/?>", text):  # A feed holds its articles as escaped HTML.
        from openbook._ingest.parsers.html import read_fragment

        text = writing.without_marks(read_fragment(text))
    return writing.one_line(text)
