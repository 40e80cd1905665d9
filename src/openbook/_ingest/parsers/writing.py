"""Write the Markdown that every reader gives: headings, paragraphs, lists, code and tables.

Emphasis and link targets are not written. They would only stand between the words of a quote.
"""

import re
from collections.abc import Iterable, Sequence

from openbook._types import Page

RECORD_COLUMNS = 30  # Records with more fields than this read better as lists than as a table.
BOLD_HEADING_LEVEL = 4  # Below the styled headings that a document may also have.
_BOLD_HEADING_CHARACTERS = 100  # About one printed line.
# A terminal's colours, control characters, soft hyphens and zero-width spaces show nothing, and split words for search.
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u2060\ufeff\ufffe]")
_HALF_PAIR = re.compile("[\ud800-\udfff]")  # An emoji that was cut in two, as JSON can write it. UTF-8 cannot.
_NO_DESCRIPTION = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|emf|wmf)\s*$|automatically generated|AI-generated content")
_ROMAN = [(1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl")]
_ROMAN += [(10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")]
_UNFINISHED = re.compile(r"[^#|].*[\w,;)-]")
_BLOCK_MARKS = re.compile(r"(?m)^(?:#+ |\\(?=[#|`~=-])|```.*|\|(?: --- \|)+$)|\\(?=\|)")
_LOOKS_LIKE_MARKUP = re.compile(r"^(?=#{1,6}(?: |$)|```|~~~|\||[=-]{3,}$)", re.MULTILINE)


def one_line(text: str) -> str:
    return " ".join((text if text.isprintable() else _HALF_PAIR.sub("\ufffd", _INVISIBLE.sub("", text))).split())


def paragraph(text: str) -> str:
    """Keeps the line breaks, and escapes what would read as a heading, a fence or a table."""
    if not text or (text[0].isalnum() and "\n" not in text):  # As nearly every cell of a table is.
        return one_line(text)
    return _LOOKS_LIKE_MARKUP.sub(r"\\", "\n".join(filter(None, map(one_line, text.split("\n")))))


def heading(text: str, level: int) -> str:
    text = one_line(text)
    return f"{'#' * min(max(level, 1), 6)} {text}" if text else ""


def could_be_heading(text: str) -> bool:
    """Whether a paragraph that is all bold is a heading. Most people make one that way, and not with a style."""
    is_short = 2 < len(text) <= _BOLD_HEADING_CHARACTERS and "\n" not in text
    return is_short and not text.endswith((".", ",", ";", "!", "。", ")")) and any(map(str.isalpha, text))


def marker(kind: str, number: int) -> str:
    if kind == "bullet":
        return "-"
    label = str(number)
    if kind.endswith("alpha") and 0 < number < 1000:
        label = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif kind.endswith("roman") and 0 < number < 4000:
        label = ""
        for value, letters in _ROMAN:
            times, number = divmod(number, value)
            label += letters * times
    return f"{label.upper() if kind.startswith('upper') else label}."


def list_item(marker: str, text: str) -> str:
    return f"{marker} " + re.sub(r"\n+", "\n" + " " * (len(marker) + 1), text) if text else ""


def is_description(text: str | None) -> bool:
    """Of a picture. One or two words are an icon's name."""
    return len((text or "").split()) > 2


def picture(description: str | None) -> str:
    """What an author wrote about a picture, set off by spaces. Not a file's name, nor a caption that Office made up."""
    return "" if not description or _NO_DESCRIPTION.search(description) else f" {one_line(description)} "


def fenced(code: str, language: str = "") -> str:
    if not code.strip():
        return ""
    fence = "`" * max(3, max(map(len, re.findall("`+", code)), default=0) + 1)
    return "\n".join([fence + language, code.strip("\n").rstrip(), fence])


def without_marks(markdown: str) -> str:
    """Its words without the marks of blocks, for a place that holds one line."""
    return _BLOCK_MARKS.sub("", markdown)


def blocks(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts))


def paged(texts: Sequence[str]) -> tuple[str, tuple[Page, ...]]:
    """Join pages, and say where each lies. An empty page keeps its number."""
    parts: list[str] = []
    pages, end = [], 0
    for number, text in enumerate(texts, start=1):
        if text and parts:
            # A blank line would end a sentence that goes on.
            runs_on = text[0].islower() and _UNFINISHED.fullmatch(parts[-1].rpartition("\n")[2])
            parts.append("\n" if runs_on else "\n\n")
            end += len(parts[-1])
        pages.append(Page(page=number, start=end, end=end + len(text)))
        parts += [text] if text else []
        end += len(text)
    return "".join(parts), tuple(pages)
