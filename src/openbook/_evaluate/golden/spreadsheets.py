"""Golden sets as a spreadsheet saves them, and CSV that is safe for a spreadsheet to open.

A row is a question. Its evidence stands in the columns source, quote, page and grade, and a row that repeats the
question adds more. A cell may also hold the JSON of the other format.
"""

import ast
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import islice
from typing import Any

from openbook import _limits
from openbook._errors import UsageError
from openbook._text.formulas import as_written, inert_cell
from openbook._types import Problem

COLUMNS = (
    *("id", "question", "answers", "source", "quote", "page", "grade", "evidence"),
    *("as", "forbidden", "history", "where", "label"),
)
_OTHER_NAMES = {"questions": "question", "answer": "answers", "sources": "source"}
_OTHER_NAMES |= dict.fromkeys(("note", "notes", "comment", "comments"), "note")
_LISTS = ("as", "forbidden")
_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 30
_STRAIGHT_QUOTES = str.maketrans("“”„", '"""')


def records(text: str, warnings: list[Problem]) -> Iterator[tuple[int, Any]]:
    """Each question's line and record, or in its place the error that the line holds."""
    csv.field_size_limit(max(csv.field_size_limit(), _limits.GOLDEN_BYTES))
    separator, header_line, header = _header(text)
    names = [_column(cell) for cell in header]
    if ignored := [cell.strip() for cell, name in zip(header, names, strict=True) if cell.strip() and not name]:
        try:
            check_guards(ignored)
        except UsageError as error:
            yield header_line, error
            return
        message = f"These columns were not read: {', '.join(ignored)}. Those that are: {', '.join(COLUMNS)}."
        warnings.append(Problem(code="unknown_columns", message=message))
    if twice := [name for name in COLUMNS if name != "answers" and names.count(name) > 1]:
        yield header_line, _bad(f"There are two columns named {twice[0]}. Remove or rename one.")
        return
    merged: dict[str, tuple[int, dict[str, Any]]] = {}
    for line, row in _rows(text, separator, after=header_line):
        try:
            if isinstance(row, UsageError):
                raise row
            if any(map(str.strip, row)) and [_column(cell) for cell in row] != names:  # Joined files repeat headers.
                _merge(merged, line, _record(names, row, separator))
        except UsageError as error:
            yield line, error
    yield from merged.values()


def check_guards(keys: Iterable[str]) -> None:
    """Other keys are the user's own, and are passed over. A slip in one of these would turn a check off."""
    for key in keys:
        close = get_close_matches(key.strip().casefold()[: len("forbidden")], _LISTS, n=1, cutoff=0.85)
        if close and key not in _LISTS:
            raise _bad(f"`{key:.40}` is not read. Name it `{close[0]}`.")


def as_csv(questions: Iterable[Mapping[str, Any]]) -> str:
    """Drafted questions, which have at most one answer and one piece of evidence."""
    columns = ("question", "answers", "source", "quote", "page", "as", "label", "note", "comment")
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    for record in questions:
        answer = next(iter(record.get("answers", ())), "")
        cells = {**record, **next(iter(record.get("evidence", ())), {})}
        cells["answers"] = json.dumps([answer], ensure_ascii=False) if answer.startswith("[") else answer
        cells["as"] = "as" in record and json.dumps(record["as"], ensure_ascii=False)
        writer.writerow(inert_cell(str(cells.get(column) or "")) for column in columns)
    return "\ufeff" + text.getvalue()  # Without the mark, Excel reads UTF-8 as the local code page.


def _header(text: str) -> tuple[str, int, list[str]]:
    """The separator, line and cells of the row that names most columns. Titles and notes may stand above it."""
    best, most = None, 0
    for number, line in enumerate(islice(io.StringIO(text), _ROWS_ABOVE_HEADER), start=1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            known = [name for name in map(_column, cells) if name]
            if "question" in known and (len(known) > most or len(known) == most == 1):
                best, most = (separator, number, cells), len(known)
    if best is None:
        raise _bad(
            "Line 1: No column is named `question`. A golden set is CSV with a header such as "
            'question,answers,source,quote, or JSON Lines such as {"question": "..."}.'
        )
    if len(best[2]) == 1:
        return "\x1f", best[1], best[2]  # A list of questions alone, whose commas separate nothing.
    return best


def _column(cell: str) -> str | None:
    name = cell.strip().strip("\ufeff*:#'").strip().casefold()
    return name if name in COLUMNS else _OTHER_NAMES.get(name)


def _rows(text: str, separator: str, *, after: int) -> Iterator[tuple[int, list[str] | UsageError]]:
    lines = islice(io.StringIO(text), after, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        line = after + reader.line_num + 1
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield line, _bad('A quotation mark is out of place. Inside a quoted cell, write it twice: "".')


def _record(names: Sequence[str | None], row: Sequence[str], separator: str) -> dict[str, Any]:
    if any(map(str.strip, row[len(names) :])):
        raise _bad(f"It has more cells than the header. Put quotation marks around a cell that holds {separator!r}.")
    cells = [(name, as_written(cell.strip())) for name, cell in zip(names, row, strict=False)]
    record: dict[str, Any] = {name: cell for name, cell in cells if name and cell and name != "answers"}
    for name in record.keys() & {"history", "where", "evidence"}:
        if name != "evidence" or record[name].startswith(("[", "{")):
            record[name] = _json(name, record[name])
    for name in record.keys() & _LISTS:
        cell = record[name]
        is_json = cell.startswith("[") and cell.endswith("]")
        record[name] = _json(name, cell) if is_json else [one for one in re.split(r"\s*[,;\n]\s*", cell) if one]
    evidence = record.pop("evidence", [])
    flat: dict[str, Any] = {name: record.pop(name) for name in ("source", "quote", "page", "grade") if name in record}
    if isinstance(evidence, str) and "source" in flat:  # Beside a source, plain words under "evidence" are its quote.
        flat, evidence = {"quote": evidence} | flat, []
    record["evidence"] = (evidence if isinstance(evidence, list) else [evidence]) + ([flat] if flat else [])
    for cell in (cell for name, cell in cells if name == "answers" and cell):
        listed = _json("answers", cell) if cell.startswith("[") and cell.endswith("]") else [cell]
        record["answers"] = record.get("answers", []) + listed
    return record


def _json(column: str, cell: str) -> Any:
    # Spreadsheets curl the quotation marks that are typed into them, and pandas writes lists as Python does.
    for read in (json.loads, lambda text: json.loads(text.translate(_STRAIGHT_QUOTES)), ast.literal_eval):
        try:
            found = read(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(found, list) or (isinstance(found, dict) and column != "answers"):
            return found
    example = {"where": '{"team": "hr"}', "history": '[{"role": "user", "content": "..."}]', "answers": '["25 days"]'}
    example |= {"as": '["staff"]', "forbidden": '["pay.md"]'}
    shape = example.get(column, '[{"source": "leave.md"}]')
    raise _bad(f"Its `{column}` is not JSON: {cell!r:.60}. Write it as {shape}.")


def _merge(merged: dict[str, tuple[int, dict[str, Any]]], line: int, record: dict[str, Any]) -> None:
    key = repr([record.get(name) for name in ("id", "question", "history", "where", "as")])
    if key not in merged or "question" not in record:
        merged[key if "question" in record else f"line {line}"] = line, record
        return
    first = merged[key][1]
    first["evidence"] += record["evidence"]
    for name in record.keys() & {"answers", "forbidden"}:
        first[name] = first.get(name, []) + record[name]


def _bad(message: str) -> UsageError:
    return UsageError(message, code="bad_golden_set")
