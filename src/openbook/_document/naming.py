"""What a file's name or a title says: what the document is about, and which edition of it this is."""

import re
import zlib

from openbook._text.calendar import MONTHS, dates
from openbook._text.stopwords import STOP_WORDS

YEAR = re.compile(r"(?<![\d.,$€£#])(?:19[89]\d|20\d\d)(?![.,]?\d)")
_AMOUNT_AFTER = re.compile(r" ?(?:[%€$£]|(?:euros?|dollars?|pounds?|eur|usd|gbp|nok|km|miles|kg|hours|words|units)\b)")
VERSION = re.compile(
    r"(?<![a-z])(?:v|ver|version|versión|rev|revision|edition|fassung)[ .:_|-]{0,3}v?(\d{1,3}(?:\.\d+)*)(?!\d)",
    re.IGNORECASE,
)
COMPACT_DATE = re.compile(r"(?<!\d)(20\d\d)[-_]?(0[1-9]|1[0-2])(?:[-_]?([0-2]\d|3[01]))?(?!\d)")

SHORT_TEXT = 200  # Characters: two or three lines.

_EDITION_WORDS = """copy kopie copie copia final draft entwurf old older new newer latest current previous prev updated
    update revised revision rev edit edited edits amended approved signed clean backup bak archive archived superseded
    obsolete outdated original orig version edition alt neu wip tmp temp duplicate conflicted real really use fy
    drafts proposed proposal unapproved withdrawn retired upcoming future next effective"""
_NAMELESS_WORDS = "scan img doc document file untitled download export attachment"
SAYS_NOTHING = frozenset(_EDITION_WORDS.split()) | MONTHS.keys() | (STOP_WORDS["en"] - {"a", "it", "not", "no"})
_NAMELESS = frozenset(_NAMELESS_WORDS.split())
_EDITION_PHRASE = re.compile(
    r"\(\d{1,2}\)|(?<=copy)[ _-]?\d{1,2}\b|(?<=final)[ _-]?\d\b|(?<=draft)[ _-]?\d\b"
    r"|(?<![a-z])(?:(?:for|under|in)[ _-](?:review|comments?|force)|(?:not[ _-](?:yet[ _-])?|pending[ _-])approv[a-z]+"
    r"|do[ _-]not[ _-]use)",
    re.IGNORECASE,
)
_MAY_BE_MARKED = re.compile(r"\d|review|comment|force|approv|not.use")
_TOKEN = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[^\W\d_][^\W\dA-Z_]*|\d+")
_FIRST_LINE = re.compile(r"\s*(.{1,100})(?<![.\r])\r?\n")
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,7}$")


def stem(document: str) -> str:
    return _EXTENSION.sub("", document.rsplit("/", 1)[-1])


def tokens(name: str) -> list[str]:
    return [token.lower() for token in _TOKEN.findall(name)]


def subject(name: str) -> frozenset[str]:
    """The words of a name that say what it is about: "Copy of travel-policy-2024-v2" gives travel and policy."""
    if _MAY_BE_MARKED.search(name.lower()):  # This runs for every document that is indexed.
        for written in reversed(dates(name)):
            name = f"{name[: written.start]} {name[written.end :]}"
        for mark in (VERSION, COMPACT_DATE, YEAR, _EDITION_PHRASE):
            name = mark.sub(" ", name)
    return frozenset(tokens(name)) - SAYS_NOTHING


def file_subject(document: str) -> frozenset[str]:
    """Nothing, for a name that a scanner or a browser gave."""
    words = subject(stem(document))
    return frozenset() if words & _NAMELESS and all(word in _NAMELESS or word.isdigit() for word in words) else words


def gist(text: str) -> frozenset[str]:
    """The words of a very short text, less its figures and marks. A stamp would be half of its word pairs."""
    is_short = len(text) < SHORT_TEXT
    return frozenset(word for word in subject(text) if not word.isdigit()) if is_short else frozenset()


def family_keys(document: str, title: str | None, opening: str | None) -> list[str]:
    """Short keys that a document's editions are likely to share, however they were reworded.

    The name counts with its folders too, since alone it may be one that a crowd has. Without a title, the first line
    of the text's `opening` may be one, and a very short text is its own name.
    """
    is_record = stem(document).isdecimal()
    name = frozenset() if is_record else file_subject(document)
    whole = frozenset() if title or is_record else gist(opening or "")
    in_folder = name and name | subject(document.rpartition("/")[0])
    if not title and (line := _FIRST_LINE.match(opening or "")):
        title = line[1]
    families = {" ".join(sorted(words)) for words in (name, in_folder, whole, subject(title or "")) if words}
    return sorted(f"{zlib.crc32(family.encode()):x}" for family in families)


def is_amount(text: str, start: int, end: int) -> bool:
    """Whether the number there, which looks like a year, has a currency or a unit."""
    return text[start - 1 : start] in ("$", "€", "£") or bool(_AMOUNT_AFTER.match(text, end))
