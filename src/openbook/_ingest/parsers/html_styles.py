"""What a page's styles do to its meaning: they hide text, strike it out, raise it, or set it in a font of symbols."""

import re
from collections.abc import Iterator
from contextlib import suppress

from turbohtml import Document, Element
from turbohtml.cssom import StyleSheet

from openbook._ingest.parsers import marks

_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|mso-hide\s*:\s*all", re.IGNORECASE)
_SHOWING = re.compile(r"display\s*:(?!\s*none)|visibility\s*:\s*visible", re.IGNORECASE)
_MARKING = re.compile(
    r"text-decoration|vertical-align|font-family|(?<![-\w])(?:top|bottom|position)\s*:", re.IGNORECASE
)
_OF_NOTE = re.compile(r"line-through|super|sub\b|symbol|dings|dingbats|relative", re.IGNORECASE)
_DECLARATION = re.compile(r"([\w-]+)\s*:\s*([^;!]*)")
_RULE = re.compile(r"(?:^|(?<=[{}]))([^{}]*+)\{([^{}]*+)\}")
_NAME = re.compile(r"[.#]((?:[\w-]|\\.)+)")
_SHIFT = re.compile(r"(-?)(\d*\.?\d+)(em|ex|pt|px|%)")
_OFF_THE_LINE = {"em": 0.2, "ex": 0.4, "pt": 2, "px": 3, "%": 20}  # Text that is moved less is only being aligned.


def apply_sheets(page: Document) -> None:
    """Copy what matters from the page's own <style> elements into the `style` of each element.

    An element that some rule shows, or that a script names, may be a closed tab or be meant for another width of
    screen. It is not hidden.
    """
    sheets = [sheet.text for sheet in page.select("style") if (sheet.attr("media") or "all") in ("all", "screen")]
    css = re.sub(r"<!--|-->", "", "\n".join(sheets))
    rules = [(rule.selector_text, rule.style.text) for rule in StyleSheet(css).rules]
    marked = {one for selector, style in rules if _OF_NOTE.search(style) for one in _selected(page, selector)}
    for selector, style in reversed(rules if marked else []):
        if _MARKING.search(style):
            for element in marked.intersection(_selected(page, selector)):
                kept = ";".join(filter(_MARKING.search, style.split(";")))
                element.attrs["style"] = f"{kept};{element.attr('style') or ''}"
    hidden = {one for selector, style in rules if _HIDING.search(style) for one in _selected(page, selector)}
    if not hidden:
        return
    scripts = [script.text for script in page.select("script")]
    scripts += [element.attr("onclick") or "" for element in page.select("[onclick]")]
    names = set(re.findall(r"[\w-]+", " ".join(scripts)))
    for selectors, style in _RULE.findall(css):
        for selector in selectors.split(",") if _SHOWING.search(style) else ():
            last = re.split(r"[\s>+~]", selector.strip())[-1]
            names.update(name.replace("\\", "") for name in _NAME.findall(last))
            if not _NAME.search(last) and last != selector.strip():  # Such as "li:hover ul".
                names.add(f"<{last}>")
    for element in hidden:
        own = {f"<{element.tag}>", element.attr("id"), *(element.attr("class") or "").split()}
        if not names & own and not _SHOWING.search(element.attr("style") or ""):
            element.attrs["style"] = f"{element.attr('style') or ''};display:none"


def _selected(page: Document, selector: str) -> Iterator[Element]:
    with suppress(ValueError):  # Such as "::before", which selects no element.
        yield from page.select(selector)


def _declared(element: Element) -> dict[str, str]:
    return {name: value.strip() for name, value in _DECLARATION.findall((element.attr("style") or "").lower())}


def is_unseen(element: Element) -> bool:
    """Hidden or struck out."""
    style = element.attr("style") or ""
    if "hidden" in element.attrs or _HIDING.search(style):
        return True
    if "line-through" not in style.lower():
        return False
    lines = [value for name, value in _declared(element).items() if name in ("text-decoration", "text-decoration-line")]
    return "line-through" in "".join(lines[-1:])


def look(element: Element, outer: marks.Run) -> marks.Run:
    """A run with no text, that looks as the element's text does."""
    if not element.attrs and element.tag not in ("sup", "sub"):
        return outer
    declared = _declared(element) if "style" in element.attrs else {}
    if family := declared.get("font-family") or element.attr("face"):
        font = family.partition(",")[0]
        outer = outer._replace(font=font if marks.is_symbol_font(font) else "")
    height = declared.get("vertical-align", "")
    up = _shift(height) + (_shift(declared.get("bottom", "")) - _shift(declared.get("top", ""))) * (
        declared.get("position") == "relative"
    )
    if element.tag == "sup" or height == "super" or up > 0:
        return outer._replace(raised=True, lowered=False)
    return outer._replace(raised=False, lowered=True) if element.tag == "sub" or height == "sub" or up < 0 else outer


def _shift(length: str) -> int:
    found = _SHIFT.fullmatch(length) if length else None
    return (-1 if found[1] else 1) if found and float(found[2]) >= _OFF_THE_LINE[found[3]] else 0
