"""The text of OpenDocument's slides and cells. How a run of text looks is kept in a style, which the run names."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from openbook._ingest.parsers import writing
from openbook._ingest.parsers.packages import attribute, local_name

RAISED_POSITION = "super|[1-9]"  # How `text-position` opens. A number is a height above the baseline, in per cent.


class Styles:
    def __init__(self) -> None:
        self._hidden: set[str] = set()
        self._struck: set[str] = set()
        self._raised: set[str] = set()

    def add(self, style: Element) -> None:
        name = attribute(style, "name")
        for detail in style:
            if attribute(detail, "display") == "false" or attribute(detail, "visibility") == "hidden":
                self._hidden.add(name)
            if attribute(detail, "text-line-through-style", "none") != "none":
                self._struck.add(name)
            if re.match(RAISED_POSITION, attribute(detail, "text-position")):
                self._raised.add(name)

    def hides(self, sheet_or_slide: Element) -> bool:
        return attribute(sheet_or_slide, "style-name") in self._hidden

    def text(self, element: Element) -> str:
        """What an element shows, with a line for each paragraph."""
        return writing.joined(self._runs(element, is_raised=False))

    def _runs(self, element: Element, *, is_raised: bool) -> Iterator[writing.Run]:
        name, style = local_name(element.tag), attribute(element, "style-name")
        if name in ("annotation", "tracked-changes", "page-number") or style in self._struck:
            return
        is_raised = is_raised or style in self._raised
        yield " " if name in ("s", "tab") else element.text or "", is_raised
        for child in element:
            yield from self._runs(child, is_raised=is_raised)
            yield child.tail or "", is_raised
        if name in ("p", "h", "line-break"):
            yield "\n", False
