"""What a document says of its own force: that it is a draft, that it is withdrawn, or when it takes effect.

A page about drafts uses the same words. So a word counts only where it is said of the document itself: in a field, as
a stamp among the details at the top, in a sentence about "this policy", or in a name whose topic it is not.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from openbook._document.dates import EDGE_CHARACTERS, OF_ANOTHER, Line, date_in_field, edge_lines
from openbook._document.naming import VERSION, YEAR, stem, tokens
from openbook._document.tables import cells
from openbook._text.calendar import dates
from openbook._types import Metadata

Mark = Literal["", "draft", "retired"]
State = Literal["in force", "upcoming", "draft", "retired"]

OPENING_CHARACTERS = EDGE_CHARACTERS + 1  # All that is read, and one more to show whether the text goes on.
STAMP_WITHIN = 6  # Lines from the top. Further down, a lone "Draft" names a part of the page.

_DRAFT = (
    r"(?:(?:working|first|second|final|rough|consultation) )?draft|proposed|proposal|unapproved|wip"
    r"|(?:for|under|in|pending|awaiting|subject to) (?:\w+ )?(?:review|approval|comments?|consultation|discussion)"
    r"|not (?:yet )?(?:been )?(?:approved|adopted|ratified)|not yet (?:in force|in effect|effective)"
    r"|entwurf|brouillon|borrador|bozza|utkast|草案|草稿"
)
_RETIRED = (
    r"superseded|withdrawn|obsolete|rescinded|repealed|revoked|retired|expired|replaced(?= by)"
    r"|no longer (?:in force|in effect|valid|current|applies)"
)
_MARK = rf"(?:(?P<draft>{_DRAFT})|(?P<retired>{_RETIRED})(?P<how> (?:by|on|as of|in|since|from)\b.*)?)"
_ANY_MARK = re.compile(rf"\b(?:{_DRAFT}|{_RETIRED})\b", re.IGNORECASE)
_OPENS_WITH_MARK = re.compile(rf"{_MARK}\b", re.IGNORECASE)
_FILLER = re.compile(
    r"\b(?:do not \w+|not for \w+|confidential|internal|only|and|yet|status|version|copy|dated?|effective|from|as of)\b"
    r"|[\W\d_]",
    re.IGNORECASE,
)
_KINDS = (
    r"(?:policy|document|agreement|contract|lease|handbook|manual|version|edition|revision|procedure|notice|guide"
    r"|guidelines?|terms|rules|standard|page|text|copy|amendment|plan|regulations?|schedule|code|charter|spec\w*)"
)
_ITSELF = rf"(?:this|these)(?: (?:[\w-]+ ){{0,3}}?{_KINDS})?"
_SAID_OF_ITSELF = re.compile(
    rf"(?:note: )?(?:{_ITSELF} (?:is|are|was|were|has|have)(?: (?:been|still|now|only|an?))* "
    rf"|this (?=draft (?:is|has|was|{_KINDS})|proposed {_KINDS})){_MARK}\b",
    re.IGNORECASE,
)
_STATUS = re.compile(r"(?:^|[|·•;(,.] ?)(?:(?:document|policy|approval) )?status ?[:|=–—-] ?(.+)", re.IGNORECASE)
_PARTS = re.compile(r"[|·•]|(?<=[^\W\d]{2})[.!] |(?<=\d{4})\. |(?<=\d)\. (?=[A-Z]{2}|Draft|This)")
_FIELDS = re.compile(r",(?! \d{4})|[:;()\[\]—–]| [-/] ")

_TAKES_EFFECT = (
    r"(?:effective(?: date)?|valid from|in (?:force|effect)|appl(?:y|ies) from|(?:takes?|took) effect|commencement date"
    r"|(?:comes?|came|enters?) into (?:force|effect)|gültig ab|(?:entrée )?en vigueur|vigente|geldig vanaf|生效日期)"
)
STARTS = rf"{_TAKES_EFFECT}(?:[ :：|]+(?:on|from|as of|as from|since|starting|in|the|le|desde))*[ :：|]*$"
_MAY_SPEAK = re.compile(rf"\b(?:{_DRAFT}|{_RETIRED}|{_TAKES_EFFECT}(?=.{{0,50}}\d{{4}}))")
_OWN_START = re.compile(
    rf"(?:^|[|·•;(\[] ?|[.,:] | [-–—/] |(?<=\d) )(?:(?:{_ITSELF}|it) )?"
    rf"(?:(?:is|are|will|shall|be|becomes?|ha(?:s|ve) been) )*{STARTS}",
    re.IGNORECASE,
)
_STATUS_KEYS = ("status", "state", "documentstatus", "approvalstatus")
_START_KEYS = ("effective", "effectivedate", "effectivefrom", "validfrom", "inforce", "inforcefrom")
_APPROVED = ("approved", "final", "current", "active", "published", "in force")
_MARKS_A_NAME = re.compile(
    rf"^(?:drafts?|proposed|superseded|withdrawn|unapproved|entwurf)\b|\b(?:{_DRAFT}|{_RETIRED})$", re.IGNORECASE
)
_NAMES_A_KIND = re.compile(rf"(?!how |when |what |\w+ing (?:an?|the|your) ).*\b{_KINDS}\b", re.IGNORECASE)


class Standing(NamedTuple):
    mark: Mark
    effective: str  # The day on which it takes effect, if it says.
    retired_on: str = ""

    def on(self, day: str, *, since: str = "") -> State:
        """`since` stands in for a day of effect that it does not state."""
        if self.mark == "draft":
            return "draft"
        if self.mark == "retired" and self.retired_on <= day:
            return "retired"
        return "upcoming" if (self.effective or since) > day else "in force"


def standing(document: str, title: str | None, text: str, metadata: Metadata) -> Standing:
    """Only the opening of the text is read, so the opening alone gives the same answer."""
    fields = {re.sub(r"[\W_]", "", key).lower(): value for key, value in metadata.items()}
    opening = text[:EDGE_CHARACTERS]
    # Every search asks this of its leading documents, and most have no such word.
    top, foot = edge_lines(opening) if _MAY_SPEAK.search(opening.lower()) else ([], [])
    foot = foot[-2:] if len(text) <= EDGE_CHARACTERS else []
    title = title or next((line.text for line in top[:1] if line.kind == "heading" or _is_title(line)), "")
    status = " ".join(tokens(next((str(fields[key]) for key in _STATUS_KEYS if fields.get(key)), "")))
    said = [status, *_flagged(fields), *_stamped_title(title), *_said_in(top, foot)]
    if status not in _APPROVED:
        said += _named(document, title, opening)
    given = (date_in_field(fields[key]) or first_day(str(fields[key])) for key in _START_KEYS if fields.get(key))
    written = (day for line in (title, *(line.text for line in top)) for day in days_after(_OWN_START, line))
    effective = next(filter(None, given), "") or next(written, "")
    found = next(filter(None, map(_OPENS_WITH_MARK.match, said)), None)
    if not found:
        return Standing("", effective)
    if found["draft"]:
        return Standing("draft", effective)
    when = re.search(r" (?:on|as of|from) .*", found["how"] or "")
    return Standing("retired", effective, first_day(when[0]) if when else "")


def days_after(label: re.Pattern[str], line: str) -> Iterator[str]:
    """The first day of each date or year that follows the label, unless another edition is spoken of."""
    if re.search(r"\d{4}", line):
        for start in sorted(
            {written.start for written in dates(line)} | {year.start() for year in YEAR.finditer(line)}
        ):
            before = line[max(start - 200, 0) : start]
            if label.search(before) and not OF_ANOTHER.search(before.rsplit(". ", 1)[-1]):
                yield first_day(line[start:])


def first_day(text: str) -> str:
    """Of the first date or year in the text. A date that can be read in two ways counts as its year."""
    year = YEAR.search(text) or re.search(r"(?:19|20)\d\d", text)
    if not year:
        return ""
    return next((one.day for one in dates(text) if one.day and one.start <= year.start()), f"{year[0]}-01-01")


def _flagged(fields: Metadata) -> Iterator[str]:
    for word in ("draft", "superseded", "withdrawn"):
        if str(fields.get(word)).lower() in ("true", "yes", "1") or fields.get(f"{word}by"):
            yield word


def _stamped_title(title: str) -> Iterator[str]:
    """As in "Travel policy (draft)" and "DRAFT Travel policy"."""
    fields = [field.strip() for field in _FIELDS.split(title) if field.strip()]
    if len(fields) > 1:
        yield from filter(None, map(_stamp, fields))
    if not title.isupper():
        yield from (word[0] for word in _MARKS_A_NAME.finditer(title) if word[0].isupper())


def _said_in(top: list[Line], foot: list[Line]) -> Iterator[str]:
    for place, line in enumerate((*top, *foot)):
        if line.kind == "code" or not _ANY_MARK.search(line.text):
            continue
        is_wide = line.kind in ("header", "row") and len(cells(line.text)) > 2 and ":" not in line.text
        if is_wide:
            yield from _in_status_column(top[max(place - 1, 0) : place + 2])
        elif status := _STATUS.search(line.text):
            yield status[1]
        if line.kind in ("paragraph", "heading"):
            is_at_an_edge = place < STAMP_WITHIN or place >= len(top) + len(foot) - 1
            for part in map(str.strip, _PARTS.split(line.text)):
                if said := _SAID_OF_ITSELF.match(part):
                    yield part[said.start("draft" if said["draft"] else "retired") :]
                elif is_at_an_edge:
                    yield _stamped(part, alone_counts=line.kind == "paragraph")


def _is_title(line: Line) -> bool:
    """Whether a plain text's first line is one name, with nothing else but marks and details."""
    if line.kind != "paragraph" or len(line.text) > 100 or line.text.endswith("."):
        return False
    return sum(bool(_beyond_details(field)) and not _stamp(field.strip()) for field in _FIELDS.split(line.text)) == 1


def _in_status_column(lines: list[Line]) -> Iterator[str]:
    """A table of one row describes the document. A longer one is its history, or is about other things."""
    if [line.kind for line in lines[:2]] == ["header", "row"] and not any(line.kind == "row" for line in lines[2:]):
        columns = zip(cells(lines[0].text), cells(lines[1].text), strict=False)
        yield from (value.text for name, value in columns if name.text.lower() == "status")


def _stamped(part: str, *, alone_counts: bool) -> str:
    """The mark in "Version 3, draft, with Anna's notes", but not in "Draft, sent and paid are an invoice's states"."""
    fields = [field.strip() for field in _FIELDS.split(part) if field.strip()]
    if len(fields) > 2 and VERSION.match(fields[1]):  # The first is the document's name.
        del fields[0]
    others = (place for place, field in enumerate(fields) if not _stamp(field) and _beyond_details(field))
    details = fields[: next(others, len(fields))]
    stamp = next(filter(None, map(_stamp, details)), "")
    is_plain = len(details) > 1 or (alone_counts and details == fields) or VERSION.search(" ".join(details))
    return stamp if is_plain or stamp.split(" ")[0].isupper() else ""


def _stamp(field: str) -> str:
    """The field from its mark on, if it holds nothing else but a version, a date or a caution."""
    found = _ANY_MARK.search(field)
    mark = found and _OPENS_WITH_MARK.match(field, found.start())
    if not mark or _beyond_details(_ANY_MARK.sub(" ", f"{field[: mark.start()]} {field[mark.end() :]}")):
        return ""
    return field[mark.start() :]


def _beyond_details(field: str) -> str:
    for written in reversed(dates(field)):
        field = field[: written.start] + field[written.end :]
    return _FILLER.sub("", VERSION.sub(" ", field))


def _named(document: str, title: str, opening: str) -> Iterator[str]:
    """A mark at either end of a name, or a whole folder's name. If the text uses that word, it is the topic."""
    body = opening.lower().replace(title.lower(), "", 1)
    folders = [name for name in document.lower().split("/")[:-1] if _ANY_MARK.fullmatch(name.removesuffix("s"))]
    names = [(name, f"{title.lower()} {body}") for name in (stem(document), *folders)]
    if _NAMES_A_KIND.match(title):  # "Draft travel policy", but not "Draft beer".
        names.append((title, body))
    for name, rest in names:
        words = " ".join(word for word in tokens(VERSION.sub(" ", name)) if not word.isdigit())
        for mark in _MARKS_A_NAME.finditer(words):
            word = mark[0].removesuffix("s")
            if word not in rest:
                yield "draft" if word == "draft" else mark[0]
