"""Take the Markdown out of a line, and leave what a reader would see."""

import html
import re

ESCAPE = re.compile(r"\\(?=[!-/:-@\[-`{-~])")  # CommonMark lets a backslash escape any ASCII punctuation.

# Each repeat here is bounded and stops at the next opening bracket, so unclosed brackets cost linear time.
# A target has no space but before its title, which tells `[text](page.md)` from the code `handlers[0](a, b)`.
_TARGET = r"""\]\((?:[^\s()\[]|\([^\s()]{0,200}\))*+(?: "[^"\n]{0,300}")?\)"""
_TAG = r"</?(?:a|b|i|p|br|em|div|img|span|strong|sub|sup|td|th|tr)(?:\s[^<>]{0,500})?/?>"
_LINK_TARGET = re.compile(_TARGET)
_HTML_TAG = re.compile(_TAG)
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_LINK = re.compile(r"!?\[([^\[\]]*)" + _TARGET)
_EMPHASIS = re.compile(r"(?<![\w\\])(\*{1,3}|_{1,3}|`+)(?=\S)(.{1,300}?)(?<![\s\\])\1(?!\w)")
_HEADING_ID = re.compile(r"\{#[\w-]+\}\s*$")
_HEADING_MARKS = re.compile(r"^#+[ \t]+|[ \t]#+$")
_PYTHON_NAME = re.compile(r"__[a-z]+__")


def visible(text: str) -> str:
    """The text without link targets and HTML tags. Quick, and careless of the punctuation that it leaves."""
    if "](" in text:
        text = _LINK_TARGET.sub("] ", text)
    if "<" in text:
        text = _HTML_TAG.sub(" ", text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return text


def plain(line: str) -> str:
    """A heading or a short line as it is shown: no links, anchors, emphasis or escapes."""
    line = visible(_LINK.sub(r"\1", _HEADING_ID.sub("", line)))
    line = _EMPHASIS.sub(lambda marked: marked[0] if _PYTHON_NAME.fullmatch(marked[0]) else marked[2], line)
    return " ".join(ESCAPE.sub("", line).split())


def heading_words(heading: str) -> str:
    """A heading without its marks or its underline. The last "#" of "## C#" is no mark."""
    return _HEADING_MARKS.sub("", heading.splitlines()[0].strip())


def shortened(markdown: str, characters: int) -> str:
    """What is shown of it, cut at a word if that is longer than `characters`."""
    # Links and anchors can make the Markdown many times longer than what it shows.
    shown = plain(markdown[: characters * 10])
    return shown if len(shown) <= characters else shown[: characters - 1].rsplit(" ", 1)[0] + "…"
