"""Title, author and date, as a file states them."""

import re
from datetime import date

from openbook._document.dates import stated_date
from openbook._ingest.parsed import Parsed
from openbook._ingest.parsers.writing import one_line
from openbook._types import Page

_DATE = re.compile(r"(?:D:)?(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)(?!\d)|(\d\d)(\d\d))")  # ISO 8601, or PDF's own form.
# What programs and templates fill in when the author gave no title.
_NO_TITLE = re.compile(
    r"microsoft (?:word|powerpoint|excel) - .*|.*\.(?:docx?|pptx?|xlsx?|pdf|rtf|odt|txt|dvi|tex|indd|qxd|html?|ps|fm)"
    r"|\(?(?:untitled|unspecified|anonymous|unknown|none|title|(?:word )?document|(?:powerpoint )?presentation|slide)"
    r"(?: document)?[ -]?\d*\)?|[\W\d_]*|[0-9a-f-]{20,}",
    re.IGNORECASE,
)
_NO_AUTHOR = re.compile(r"\(?(?:anonymous|unknown|unspecified|admin|administrator|user|)\)?", re.IGNORECASE)
_FENCE_OR_TITLE = re.compile(r"^ {0,3}(`{3,}|~{3,})|^ {0,3}#[ \t]+(\S.*)|^(\S.*)\n={2,}[ \t]*$", re.MULTILINE)
_TITLE_CHARACTERS = 300  # Longer than this is a paragraph in a heading's clothes.


def described(
    text: str,
    *,
    title: str | None = None,
    author: str | None = None,
    created: object = None,
    saved: object = None,
    pages: tuple[Page, ...] = (),
) -> Parsed:
    """A document with the properties that its file carries, less those that nobody meant.

    `created` is a date that the author gave. `saved` is one that a program stamped, so a date in the text beats it.
    """
    title, author = one_line(title or ""), one_line(author or "")
    return Parsed(
        text=text,
        title=top_heading(text) if _NO_TITLE.fullmatch(title) else title,
        date=iso_date(created) or (iso_date(saved) and (stated_date(text) or iso_date(saved))),
        metadata={} if _NO_AUTHOR.fullmatch(author) else {"author": author},
        pages=pages,
    )


def iso_date(stated: object) -> str | None:
    found = _DATE.match(str(stated or "").strip())
    try:
        day = date(*(int(part) for part in found.groups() if part)) if found else None
    except ValueError:
        return None
    # Year 1, 1601 and 1899 are how Windows and .NET write "no date".
    return day.isoformat() if day and day.year not in (1, 101, 1601, 1899) else None


def top_heading(markdown: str) -> str | None:
    """The first heading of the top level, outside code."""
    fence = ""
    for found in _FENCE_OR_TITLE.finditer(markdown):
        if found[1]:
            fence = "" if fence and found[1].startswith(fence) else fence or found[1]
        elif not fence and len(title := found[2] or found[3]) <= _TITLE_CHARACTERS:
            title = re.sub(
                r"<a\b[^<>]*>|</a>|\{#[^{}]*\}|\[?!\[[^\[\]]*\]\([^()]*\)(?:\]\([^()]*\))?| #+ *$", "", title
            )
            title = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", title)
            return one_line(re.sub(r"\\([!-/:-@\[-`{-~])|\*\*|`", r"\1", title)) or None
    return None
