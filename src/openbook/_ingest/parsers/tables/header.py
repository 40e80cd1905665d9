"""Find a table's titles and its header, which may take several lines or none, and name its columns.

The first row is the header, unless its values are like those below it: numbers over numbers, dates over dates, or a
value that recurs. Where either reading is plausible, one is taken and a doubt tells the owner how to settle it.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from openbook._ingest.parsers.tables.doubts import doubt
from openbook._ingest.parsers.tables.grid import Line
from openbook._ingest.parsers.tables.values import (
    NUMBER,
    SAMPLE_ROWS,
    WORD,
    is_field,
    is_round_scale,
    is_scale,
    kind,
    lacks_a_value,
    likeness,
)
from openbook._types import Problem

TITLE_ROWS = 10  # How far down a header is looked for.
_HEADER_ROWS = 5  # Statistics offices use up to about this many.
TOP_ROWS = TITLE_ROWS + _HEADER_ROWS + SAMPLE_ROWS  # All that is looked at here.


def titles_and_header(lines: Sequence[Line]) -> tuple[int, int]:
    """How many lines each of them takes."""
    lines = lines[:TOP_ROWS]
    titles = next((at for at in range(min(len(lines), TITLE_ROWS + 1)) if not _is_title(lines, at)), 0)
    if not is_header(lines[titles], lines[titles + 1 :]):
        return len(list(takewhile(lambda line: line.is_lone, lines[:titles]))), 0
    end = titles + 1
    while end < min(len(lines) - 1, titles + _HEADER_ROWS) and _goes_on(lines[end - 1], lines[end], lines[end + 1 :]):
        end += 1
    return titles, end - titles


def is_header(line: Line, below: Sequence[Line]) -> bool:
    return _weighed(line, below).is_header


def doubts_about(lines: Sequence[Line], titles: int) -> Iterator[Problem]:
    """Of a table's top, where it could as well be read the other way."""
    if titles >= len(lines):
        return
    line, top = lines[titles], lines[0]
    verdict = _weighed(line, lines[titles + 1 : TOP_ROWS])
    opening = ", ".join(list(line.texts.values())[:3])[:60]
    if not verdict.is_sure and verdict.is_header:
        yield doubt(f'The row "{opening}" was read as the header. If it is a record, put a header above it.')
    elif not verdict.is_sure:
        yield doubt(f'The row "{opening}" was read as a record. If it is the header, name each column in plain words.')
    elif titles == 1 and not verdict.is_header and top.is_lone and not top.cells and top.number + 1 == line.number:
        title = top.texts[top.first]
        if title.count(" ") < 3 and not title.endswith(":"):
            yield doubt(f'"{title[:60]}" was read as a title. If it is a record, put a header above it.')


def opens_with_index_names(header: Sequence[Line], body: Sequence[Line]) -> bool:
    """Whether the first row only names the columns of labels, in a line of its own, as pandas writes it."""
    if not header or len(body) < 2:
        return False
    line, record = body[:2]
    last, label = max(line.texts), line.texts[line.first]
    corners = [text for upper in header for column, text in upper.texts.items() if column <= last]
    is_grouped = len(header) > 1 and (_repeated(header[0]) or any(c.columns > 1 for c in header[0].cells.values()))
    return (
        bool(len(set(corners)) == len(corners) in (0, len(header)) if is_grouped else line.is_marked and not corners)
        and list(line.texts) == [column for column in record.texts if column <= last]
        and last < max(record.texts)
        and all(kind(text) == WORD for text in line.texts.values())
        and not label.endswith(":")
        and _look(line) == _look(record)
        and all(max(other.texts) > last for other in body[1:])  # Otherwise it is the first of several sections.
    )


def _look(line: Line) -> tuple[bool, bool, int, float]:
    cell = line.cell(line.first)
    return cell.is_header, cell.is_bold, cell.columns, cell.indent


class _Verdict(NamedTuple):
    is_header: bool
    is_sure: bool = True


def _weighed(line: Line, below: Sequence[Line]) -> _Verdict:
    """Most tables have a header, so it is one unless something shows it to be a record."""
    records = [other for other in below[:SAMPLE_ROWS] if not other.is_lone or line.is_lone]
    if line.is_marked or (line.is_bold and not all(other.is_bold for other in records)):
        return _Verdict(True)
    if records and all(other.first < line.first for other in records):
        return _Verdict(True)  # Its corner is empty.
    if records and not line.is_lone and _is_label(line) and all(map(_is_label, records)):
        return _Verdict(line.is_bold)  # Each row is a label and its value.
    if below and _repeated(line) and _repeats_names(line, below[0]):
        return _Verdict(True)
    if is_scale(line, records):
        return _Verdict(True)
    like, unlike = likeness(line, below)
    if len(like) > len(unlike):
        is_round = is_round_scale(line, records)
        return _Verdict(is_round, is_sure=not is_round)
    is_record = is_field(line, records) or (not unlike and not line.is_lone and lacks_a_value(line, records))
    return _Verdict(not is_record, is_sure=not is_record)


def names(header: Sequence[Line], columns: Sequence[int]) -> dict[int, str]:
    """Each column has the words that stand over it, from the top: "2024 Revenue"."""
    words: dict[int, list[str]] = {column: [] for column in columns}
    for at, line in enumerate(header):
        lower = {column: text for other in reversed(header[at + 1 :]) for column, text in other.texts.items()}
        for column, text in line.texts.items():
            for covered in line.covered(column, columns):
                words[covered].append(text)
        for column, group in _groups(line, lower).items():
            for covered in group:
                words.get(covered, []).append(line.texts[column])
    return {column: " ".join(dict.fromkeys(found)) for column, found in words.items()}


def _is_title(lines: Sequence[Line], at: int) -> bool:
    """A line of its own, or a label beside its value, such as "Exported:" and a date."""
    line, below = lines[at], lines[at + 1 :]
    widest = max((len(other.texts) for other in below), default=0)
    if widest < 2 or not below[0].cell(line.first).rows:
        return False
    if line.is_marked and below[0].is_marked and line.first > max(below[0].texts):
        return False  # It is the only name that its column has.
    is_inset = line.first > min(other.first for other in below[:_HEADER_ROWS])
    if line.is_lone and is_inset:  # It may name one column, or a group of them.
        is_set_off = below[0].is_marked or below[0].is_bold or below[0].number > line.number + 1
        is_next_a_header = widest > 2 or (is_set_off and not below[0].is_lone) or below[0].first == line.first
        return line.cell(line.first).columns == 1 and is_next_a_header and is_header(below[0], below[1:])
    if line.is_lone:
        return True
    columns = list(line.texts)
    is_short = widest > 2 * len(columns) - 1 or (widest > len(columns) == 2 and line.texts[line.first].endswith(":"))
    is_unbroken = columns[-1] - columns[0] < len(columns) and line.cell(columns[-1]).columns == 1
    return is_short and is_unbroken and not (is_inset or line.is_marked) and below[0].first <= line.first


def _is_label(line: Line) -> bool:
    cell = line.cell(line.first)
    return cell.is_header or (cell.is_bold and len(line.texts) == 2) or line.texts[line.first].endswith(":")


def _goes_on(upper: Line, lower: Line, below: Sequence[Line]) -> bool:
    """Whether the line under a header is more of it."""
    left = min(line.first for line in below)
    if lower.is_lone and lower.first <= left:
        return False  # A section.
    if lower.is_marked and not all(line.is_marked for line in below):
        return True
    like, unlike = likeness(lower, below)
    if (like or NUMBER in map(kind, lower.texts.values())) and not is_scale(lower, below):
        return False
    own = {column for column in lower.texts if lower.cell(column).rows}
    grouped = _repeated(upper).union(*((first, *rest) for first, rest in _groups(upper, lower.texts).items()))
    if left not in own | grouped and any(left in line.texts for line in below[:3]):
        return bool(grouped & own or unlike)  # It has no label: the names in a group, or units.
    if grouped & own and (like or (lower.is_bold and not below[0].is_bold) or _repeats_names(upper, lower)):
        return True
    is_dated = bool(unlike) and all(kind(upper.texts[c]) != WORD for c in unlike if c in upper.texts)
    if grouped & unlike:
        # A record with words for its figures has a label of its own, under a name that is in no group.
        return is_dated or all(upper.texts.get(c, lower.texts[c]) == lower.texts[c] for c in own - grouped)
    is_worded = all(kind(lower.texts[column]) == WORD and column in upper.texts for column in unlike)
    return len(unlike) > 1 and (left not in upper.texts or (is_dated and is_worded))  # Measures under years.


def _repeated(line: Line) -> set[int]:
    """The columns whose neighbour says the same, as pandas writes a merged cell."""
    return {c for (one, text), (other, same) in pairwise(line.texts.items()) if text == same for c in (one, other)}


def _repeats_names(upper: Line, lower: Line) -> bool:
    """Whether both have one corner, and the same words stand under each group."""
    corner, *words = lower.texts.values()
    if upper.texts.get(lower.first, corner) != corner or not all(kind(word) == WORD for word in words):
        return False
    return 1 < len(set(words)) <= len(words) / 2 and not set(words) & set(upper.texts.values())


def _groups(upper: Line, lower: Mapping[int, str]) -> dict[int, list[int]]:
    """For each cell over several names, the columns of those after the first."""
    has_spans = any(cell.columns > 1 for cell in upper.cells.values())
    groups: dict[int, list[int]] = {}
    over = last = -1  # The columns of the nearest cell on the left, and of the one before it.
    for column in sorted(upper.texts.keys() | lower.keys()):
        if column in upper.texts:
            last, over = over, column
        elif has_spans:
            if over >= 0 and column < over + upper.cell(over).columns:
                groups.setdefault(over, []).append(column)
        elif over in lower:  # A file with no merged cells leaves the rest empty.
            is_twin = last in groups and lower.get(last) == lower[over]  # Then it is as wide as that one.
            if not (is_twin and column - over > groups[last][-1] - last):
                groups.setdefault(over, []).append(column)
    return groups
