"""Find the date that a document states for itself.

A document mentions many dates. Its own stands near the top or the foot, either after a label that speaks of the
document ("Effective", "Last updated") or alone on a line under the title. A wrong date is worse than none,
since it decides which copy is current, so everything else is ignored.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from openbook._document.blocks import Kind, blocks
from openbook._document.tables import cells
from openbook._text.calendar import Written, dates, may_hold_a_year
from openbook._text.markup import plain

TOP_LINES = 15  # A title, a block of document details, and an opening paragraph.
FOOT_LINES = 6
DATE_LINE_WITHIN = 5  # A date alone must be this near the top.
EDGE_CHARACTERS = 2000
LONGEST_DETAILS = 120  # Characters in a line such as "Author: ... | Date: ...". A longer line is a paragraph.

_EDITION = (
    r"(?:last |date )?(?:updated?|revised|modified|reviewed|amended|edited|changed|published|issued|adopted|approved)"
    r"|last (?:revision|review)|(?:effective|revision|publication|issue|version|approval) date|effective|valid from"
    r"|date of (?:issue|publication|(?:last )?revision)|in (?:force|effect)|applies from|(?:takes|took) effect"
    r"|stand|gültig (?:ab|seit)|(?:zuletzt )?(?:aktualisiert|geändert)|letzte (?:änderung|aktualisierung)|fassung"
    r"|(?:dernière )?mise? à jour|(?:date d.)?(?:entrée )?en vigueur|publié|(?:última )?a[ck]?tualiza(?:ción|ção|do)"
    r"|vigente|(?:em|en|in) vigore?|ultimo aggiornamento|aggiornato|(?:laatst )?bijgewerkt|geldig vanaf|ingangsdatum"
    r"|(?:senast )?uppdaterad|gäller från|(?:sist |sidst )?op+datert?|gjelder fra|обновлено|действует с|редакция"
    r"|(?:最后|最終|最後)?(?:更新|生效|发布|發布|修订|施行|改訂|制定)(?:日期|时间|日)?|시행일|개정일|최종 수정일"
    r"|(?:version|revision|edition|rev\.?)(?: ?v?[\d.]+)?"
)
_PLAIN = r"dated?|datum|fecha|data|dato|дата|日期|日付|created|written|posted|sent|as of"
_LINK = r"(?: (?:on|from|as of|as from|since|starting|of|am|vom|le|du|à partir du|el|desde(?: el)?|em|il|dal|op|от))?"
_WEEKDAY = r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?,? )?(?:the )?"
# A label opens a line or a field of one, so "Due date" and "replaces the policy effective" are not labels.
_OPENING = r"(?:^|[|·•;(\[] ?|[.,] | [-–—/] |(?<=\d) )"
_LABEL = re.compile(rf"{_OPENING}(?:(?P<edition>{_EDITION})|{_PLAIN}){_LINK}[ :：|,(–—-]*{_WEEKDAY}$", re.IGNORECASE)
_SPEAKS_OF_ITSELF = re.compile(
    r"(?:^|\. )(?:this|these) (?:[\w-]+ ){0,3}?"
    r"(?:policy|document|agreement|contract|lease|handbook|manual|version|edition|revision|procedure|notice|guide"
    r"|guidelines?|terms|rules|standard|page|statement|addendum|amendment|plan) (?:\([^)]{0,40}\) )?"
    r"(?:is |are |was |were |becomes? |shall be |has been )?(?:last )?"
    r"(?:effective|valid|updated|revised|reviewed|dated|made|entered into|made and entered into|issued|published"
    r"|adopted|in (?:force|effect)|takes? effect|took effect|appl(?:y|ies)"
    r"|(?:comes?|came|enters?) into (?:force|effect))"
    rf"{_LINK}(?: this)? {_WEEKDAY}$"
    r"|(?:^|\. )diese[rs]? \w+ (?:gilt|tritt|ist gültig) (?:ab|seit|am|zum)(?: dem)? $",
    re.IGNORECASE,
)
OF_ANOTHER = re.compile(r"supersed|replac|previous|former|prior |ersetzt|remplace", re.IGNORECASE)
_FIELD_ENDS = re.compile(
    r"$|[T ,]+(?:at )?\d\d?:\d\d| ?[.|·•;()\]–—/-]| (?:by|until|to|through|bis|г\.|起)|,? v(?:ersion)? ?\d| \w+:",
    re.IGNORECASE,
)
_BYLINE = re.compile(rf"(?:By [^\d|]{{3,40}}[,·|–—-] |[A-ZÄÖÜ][\w-]+, (?:den |le )?)?(?i:{_WEEKDAY})")
_DECORATION = re.compile(r"^[#>*+\s-]+|[*_]{2}")
_MARKUP = re.compile(r"[&\[*_`]")  # What can stand between, or for, the figures of a year that is shown whole.
_YEAR_FIRST = re.compile(r"\d{4}-\d\d-\d\d")
_DAY_OR_MONTH_FIRST = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d\d")


class Line(NamedTuple):
    text: str  # As it is shown, without Markdown.
    kind: Kind


def stated_date(text: str) -> str | None:
    """The document's own date as YYYY-MM-DD. A month alone gives its first day."""
    if len(text) <= EDGE_CHARACTERS and not may_hold_a_year(text) and not _MARKUP.search(text):
        return None
    top, foot = edge_lines(text)
    labelled = [found for line in (*top, *foot) for found in _labelled(line)]
    # "Effective 2020, revised 2024" and "revised in December, effective in January" both mean the later day.
    if editions := [day for day, is_edition in labelled if is_edition]:
        return None if None in editions else max(filter(None, editions))
    # Several plain dates are the entries of a diary or a change log.
    plain_days = {day for day, _ in labelled}
    if not plain_days and any(_alone(line.text) for line in top[:DATE_LINE_WITHIN]):
        plain_days = {written.day for line in (*top, *foot) if (written := _alone(line.text))}
    return plain_days.pop() if len(plain_days) == 1 else None


def date_in_field(value: object) -> str | None:
    """The day that a date field spells, in any usual way. None for 01/02/2024, which may be either of two."""
    return stated_date(f"Date: {value}") if value else None


def doubt_about(field: object) -> str | None:
    """Why a date field was not used, if it was not."""
    written = " ".join(str(field or "").split())
    if not written or _YEAR_FIRST.match(written) or date_in_field(written):
        return None
    cause = "the order of day and month is not clear" if _DAY_OR_MONTH_FIRST.match(written) else "it names no day"
    return f"Its date {written:.40} was not used, because {cause}. Write it as 2024-03-31."


def edge_lines(text: str) -> tuple[list[Line], list[Line]]:
    """The first and the last lines that hold words."""
    top = _worded(text[:EDGE_CHARACTERS])
    # The first line of a slice may have lost its start.
    foot = top[TOP_LINES:] if len(text) <= EDGE_CHARACTERS else _worded(text[-EDGE_CHARACTERS:])[1:]
    return list(map(_bare, top[:TOP_LINES])), list(map(_bare, foot[-FOOT_LINES:]))


def _worded(text: str) -> list[Line]:
    lines = (Line(line, block.kind) for block in blocks(text) for line in text[block.start : block.end].splitlines())
    return [line for line in lines if any(map(str.isalnum, line.text))]


def _bare(line: Line) -> Line:
    return Line(_DECORATION.sub("", plain(line.text)), line.kind)


def _labelled(where: Line) -> Iterator[tuple[str | None, bool]]:
    """Each date that a label gives to the document, and whether the label names an edition."""
    line = where.text
    for written in dates(line):
        before = line[max(written.start - 200, 0) : written.start]
        if OF_ANOTHER.search(before.rsplit(". ", 1)[-1]):
            continue
        if _SPEAKS_OF_ITSELF.search(before):
            yield written.day, True
        elif (label := _LABEL.search(before)) and _FIELD_ENDS.match(line, written.end):
            # A wide row is data, and a long sentence is about something else.
            is_data = where.kind in ("header", "row") and len(cells(line)) > 2 and ":" not in label[0]
            is_clause = label[0][0] in ",(" and len(before[: label.start()].rsplit(". ", 1)[-1].split()) > 4
            is_in_prose = not label["edition"] and len(line) > LONGEST_DETAILS
            if not (is_data or is_clause or is_in_prose):
                yield written.day, bool(label["edition"])


def _alone(line: str) -> Written | None:
    for written in dates(line)[:1]:
        if _BYLINE.fullmatch(line[: written.start]) and line[written.end :] in ("", "."):
            return written
    return None
