"""Read CSV and its kin. Cells stay as they are written, so no number or date is ever guessed at."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from openbook import _limits
from openbook._ingest.parsed import Parsed
from openbook._ingest.parsers.file import File, Found
from openbook._ingest.parsers.sheets import sheet_text
from openbook._types import Problem

_SEPARATORS = "\t;|,"  # On a tie the first wins: a comma on every line may well be a decimal comma.
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 500_000


def read(file: File) -> Iterator[Found]:
    csv.field_size_limit(_limits.TEXT_CHARACTERS)
    text = file.text()
    if stated := re.match(r'"?sep=(.)"?\n', text):  # Excel's own hint.
        separator, text = stated[1], text[stated.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda separator: _fit(text[:_SAMPLE_CHARACTERS], separator))
    try:
        rows = _cells(_rows(text, separator, strict=True))
    except csv.Error:
        rows = _cells(_around_stray_quotes(text, separator))
        yield Problem(
            code="unbalanced_quotes",
            message="A quotation mark is out of place, so its line was read as one row. Export the table again.",
        )
    yield Parsed(text=sheet_text(rows))


def _rows(text: str, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _around_stray_quotes(text: str, separator: str) -> Iterator[list[str]]:
    """Read leniently, a quote that is never closed would swallow all that follows. Here it costs nothing."""
    stream = io.StringIO(text)
    while (start := stream.tell()) < len(text):
        try:
            yield next(csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            stream.seek(start)
            # A quoted cell ends at a quote before a separator. Without one, the next separator ends it.
            # An opening quote then goes only if nothing in its cell closes it.
            edge = re.escape(separator)
            cell = rf'{edge} *(?:"(.*?)"(?={edge}|$)|(?:"(?![^{edge}]*"))?([^{edge}]*))'
            cells = re.findall(cell, separator + stream.readline())
            yield [quoted.replace('""', '"') or bare for quoted, bare in cells]


def _cells(rows: Iterator[list[str]]) -> dict[int, dict[int, str]]:
    return {
        number: {column: text for column, cell in enumerate(row) if (text := cell.strip())}
        for number, row in enumerate(rows)
    }


def _fit(sample: str, separator: str) -> int:
    """How many rows this separator cuts into the same number of cells, or 0 if most hold none of it."""
    widths = [len(row) for row in islice(_rows(sample, separator), _SAMPLE_ROWS) if any(row)]
    counts = Counter(width for width in widths if width > 1)
    return max(counts.values(), default=0) if 3 * counts.total() >= len(widths) else 0
