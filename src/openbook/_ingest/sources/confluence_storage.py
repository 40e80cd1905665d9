"""Confluence's storage format as plain HTML.

It is XHTML with tags of its own, and an HTML reader would lose what they hold: the code of a macro is in a CDATA
section, and the words of a link are in an attribute.
"""

import re
from html import escape
from html.parser import HTMLParser

_CDATA = re.compile(r"<!\[CDATA\[(.*?)\]\]>", re.S)
_AS_HTML = {
    "ac:plain-text-body": "pre",
    "ac:rich-text-body": "div",
    "ac:task-list": "ul",
    "ac:task": "li",
    "ac:layout-cell": "div",
    "ac:adf-content": "div",
}
_HIDDEN = {"ac:task-id", "ac:task-uuid", "ac:placeholder", "ac:adf-attribute", "ac:adf-fallback"}
_SHOWN_PARAMETERS = {"title", "key"}  # A panel's heading, a status label, a ticket's key. The others are settings.
_TARGETS = ("ri:content-title", "ri:filename", "ri:space-key", "ri:value")
_TASK_MARKS = {"complete": "[x] ", "incomplete": "[ ] "}
_ICONS = {"tick": "✓", "cross": "✗"}  # Often all that a table's cell holds.


def storage_to_html(storage: str) -> str:
    converter = _Converter()
    converter.feed(_CDATA.sub(lambda section: escape(section[1]), storage))
    converter.close()
    return "".join(converter.pieces)


def _icon(values: dict[str, str]) -> str:
    name = values.get("ac:name", "")
    return _ICONS.get(name) or values.get("ac:emoji-fallback") or f":{name}:"


class _Converter(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._open: list[tuple[str, int, bool]] = []  # Its own tags: where each one's pieces start, and if it shows.
        self._target = self._anchor = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        if tag.startswith("ri:"):
            self._target = self._target or next((values[name] for name in _TARGETS if name in values), "")
        elif tag == "time":
            self.pieces.append(escape(values.get("datetime", "")))
        elif not tag.startswith("ac:"):
            self.pieces.append(self.get_starttag_text() or "")
        else:
            if tag == "ac:link":
                self._target, self._anchor = "", values.get("ac:anchor", "")
            elif tag == "ac:emoticon":
                self.pieces.append(escape(_icon(values)))
            is_setting = tag == "ac:parameter" and values.get("ac:name") not in _SHOWN_PARAMETERS
            self._open.append((tag, len(self.pieces), not (is_setting or tag in _HIDDEN)))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        if tag.startswith("ac:"):
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if ":" not in tag and tag != "time":
            self.pieces.append(f"</{tag}>")
        elif self._open and self._open[-1][0] == tag:
            _, start, is_shown = self._open.pop()
            self.pieces[start:] = [self._as_html(tag, "".join(self.pieces[start:]))] if is_shown else []

    def handle_data(self, data: str) -> None:
        self.pieces.append(escape(data))

    def _as_html(self, tag: str, inner: str) -> str:
        if tag == "ac:link":
            return inner.strip() or escape(self._target or self._anchor)
        if tag == "ac:task-status":
            return _TASK_MARKS.get(inner.strip(), "")
        if tag == "ac:parameter":
            return f"{inner} "
        return f"<{_AS_HTML[tag]}>{inner}</{_AS_HTML[tag]}>" if tag in _AS_HTML else inner
