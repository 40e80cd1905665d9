"""A JSON Lines file whose records have `text` is many documents. It is read a line at a time, so at any size."""

import enum
import io
import json
import math
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from openbook._ingest.sources.items import Item
from openbook._ingest.sources.records import record_items
from openbook._limits import MIB, RECORD_BYTES
from openbook._types import Gap

ENDINGS = (".jsonl", ".ndjson")
SAMPLE_LINES = 1000  # Enough to see past a header or a run of bad lines, at a few milliseconds a file.
NAMED_BAD_LINES = 100  # More would bury the rest of the report. The others are counted.


class Shape(enum.Enum):
    EMPTY = enum.auto()
    RECORDS = enum.auto()
    DATA = enum.auto()  # JSON without `text`, which is read as one ordinary file.


class _BadLine(str):
    """Stands for a line that can't be read, and says why."""


def shape_of(file: Path) -> Shape:
    """A file of nothing but bad lines counts as records, so that damage is reported and deletes nothing."""
    shape = Shape.EMPTY
    for _, value in islice(_values(file), SAMPLE_LINES):
        if isinstance(value, dict) and "text" in value:
            return Shape.RECORDS
        if shape is not Shape.DATA:
            shape = Shape.RECORDS if isinstance(value, _BadLine) else Shape.DATA
    return shape


def read_records(file: Path, id: str, *, uri: str, modified: datetime | None) -> Iterator[Item]:
    prefix, name, bad = f"{id}/" if id else "", id or file.name, 0
    for number, value in _values(file):
        place = f"Line {number} of {name}"
        if isinstance(value, dict):
            yield from record_items(value, place=place, prefix=prefix, uri=uri, modified=modified)
        elif (bad := bad + 1) <= NAMED_BAD_LINES:
            reason = value if isinstance(value, _BadLine) else "is not a JSON object"
            yield Gap(document=id or None, code="bad_record", message=f"{place} {reason}. Correct or delete it.")
    if bad > NAMED_BAD_LINES:
        message = f"{bad - NAMED_BAD_LINES:,} more lines of {name} can't be read. Each line must be one JSON object."
        yield Gap(document=id or None, code="bad_record", message=message)


def _values(file: Path) -> Iterator[tuple[int, Any]]:
    """Each line that is not blank, with its number."""
    with file.open("rb") as raw:
        encoding = json.detect_encoding(raw.peek(4)[:4])
        # Bytes that don't decode become lone surrogates, and spoil only their own line.
        lines = io.TextIOWrapper(raw, encoding=encoding, errors="surrogateescape")
        number = 0
        try:
            while line := lines.readline(RECORD_BYTES + 1):
                number += 1
                if len(line) > RECORD_BYTES and not line.endswith("\n"):
                    while line and not line.endswith("\n"):
                        line = lines.readline(MIB)
                    yield number, _BadLine(f"is past the limit of {RECORD_BYTES // MIB} MiB")
                elif line := line.lstrip("\ufeff").strip():  # Files joined with `cat` have a BOM in the middle.
                    yield number, _decode(line)
        except UnicodeError:
            yield number + 1, _BadLine(f"or a later one is not valid {encoding}, so the rest was not read")


def _decode(line: str) -> Any:
    try:
        line.encode()
        return _DECODER.decode(line)
    except UnicodeError:
        return _BadLine("is not valid UTF-8")
    except json.JSONDecodeError as error:
        return _BadLine(f"is not valid JSON ({error.msg}, column {error.colno})")
    except (ValueError, RecursionError):
        return _BadLine("holds a number too long or a value nested too deeply")


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


# Python and pandas write a missing number as NaN, which is no JSON; exports often hold a raw tab in a string.
_DECODER = json.JSONDecoder(parse_constant=_finite, parse_float=_finite, strict=False)
