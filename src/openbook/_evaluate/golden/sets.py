"""Read a golden set: questions, with what the right answers are and where the book says so.

Every line is checked before any is asked, so a typo costs a moment and not a whole run.
"""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from openbook import _limits
from openbook._errors import UsageError
from openbook._evaluate.golden import spreadsheets
from openbook._evaluate.golden.quotes import words
from openbook._question.validation import checked_history, checked_question
from openbook._scope import Condition, conditions_of, storable, view_names
from openbook._text.decoding import decode
from openbook._types import FilePath, Message, Problem

Questions: TypeAlias = FilePath | Iterable[Mapping[str, Any]]

MODEL_LABELLED = "model-labelled"
_FAULTS_NAMED = 5
_WHOLE_NUMBER = re.compile(r"(\d{1,9})(?:[.,]0{1,2})?")  # A spreadsheet may show 3 as 3.0 or 3,00.
_FENCED = re.compile(r"(\s*)```\w*(\n.*\n)```\s*", re.DOTALL)  # As copied from a chat with an LLM.
_EVIDENCE_KEYS = ("source", "quote", "page", "grade")


@dataclass(frozen=True, kw_only=True)
class Evidence:
    source: str | None = None
    quote: str | None = None
    page: int | None = None
    grade: int = 1


@dataclass(frozen=True, kw_only=True)
class Golden:
    """`answers` is empty when the book can't answer, and None when nobody has said.

    `names` are those of its `as`, and take the place of the run's.
    """

    id: str
    line: int
    question: str
    history: tuple[Message, ...] = ()
    conditions: tuple[Condition, ...] = ()
    answers: tuple[str, ...] | None = None
    evidence: tuple[Evidence, ...] = ()
    names: tuple[str, ...] | None = None
    forbidden: tuple[str, ...] = ()
    drafted: bool = False


def read_golden(given: Questions) -> tuple[list[Golden], list[Problem]]:
    """The questions of a file or of a list of records, and warnings about them."""
    warnings: list[Problem] = []
    records: Iterable[tuple[int, Any]]
    if isinstance(given, str | os.PathLike):
        records = _records(_text_of(Path(given)), warnings)
    elif isinstance(given, Iterable) and not isinstance(given, Mapping | bytes):
        records = enumerate(given, start=1)
    else:
        raise _bad('A golden set is a file, or a list such as [{"question": "..."}].')
    questions, faults = [], []
    for line, record in records:
        try:
            questions.append(_golden(line, record))
        except UsageError as error:
            faults.append(f"Line {line}: {error.message}")
        if len(questions) + len(faults) > _limits.GOLDEN_QUESTIONS:
            message = f"A golden set holds at most {_limits.GOLDEN_QUESTIONS:,} questions. Split it."
            raise UsageError(message, code="too_large")
    if faults:
        more = [f"{len(faults) - _FAULTS_NAMED:,} more lines are bad."] if len(faults) > _FAULTS_NAMED else []
        raise _bad("\n".join(faults[:_FAULTS_NAMED] + more))
    if not questions:
        raise _bad("The golden set holds no questions. `openbook questions` drafts some.")
    return _with_distinct_ids(questions), warnings + _doubts(questions)


def _text_of(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            content = opened.read(_limits.GOLDEN_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise UsageError(f"Can't read {file}: {cause}. Check the path.", code="bad_file") from error
    if len(content) > _limits.GOLDEN_BYTES:
        raise UsageError(f"{file} is past the limit of {_limits.GOLDEN_BYTES:,} bytes. Split it.", code="too_large")
    if (text := decode(content)) is None:
        raise UsageError(f"Can't read {file}: it is not text. Save it as CSV or JSON Lines.", code="bad_file")
    return text


def _records(text: str, warnings: list[Problem]) -> Iterator[tuple[int, Any]]:
    """Each record with its line. The content tells the format, since a file's ending often lies."""
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1] + fenced[2]  # The lines keep their numbers.
    if not re.match(r'\s*(\{|\[\s*[{\]"])', text) and not re.search(r'^\{.*"question"\s*:', text, re.MULTILINE):
        yield from spreadsheets.records(text, warnings)
        return
    whole = _json(text)
    if isinstance(whole, list):  # One JSON list, whose items stand for lines.
        yield from enumerate(whole, start=1)
    elif isinstance(whole, dict):
        yield 1, whole
    else:
        yield from ((number, _json(line)) for number, line in enumerate(text.split("\n"), start=1) if line.strip())


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        return _bad(f"It is not JSON ({getattr(error, 'msg', 'it nests too deep')}). Write one object on each line.")


def _golden(line: int, record: Any) -> Golden:
    if isinstance(record, UsageError):
        raise record
    if not isinstance(record, Mapping):
        raise _bad('It is not an object. Write {"question": "..."}.')
    spreadsheets.check_guards(map(str, record))
    question = checked_question(record.get("question")).strip()
    asker = _listed(record.get("as"))
    names = None if asker is None else tuple(sorted(view_names(_text("A name", name) for name in asker)))
    history, conditions = checked_history(record.get("history")), conditions_of(record.get("where"))
    identity = repr((question, history, record.get("where") or None)) + (repr(names) if names else "")
    made_up = hashlib.sha256(identity.encode()).hexdigest()[:8]
    evidence = _listed(record.get("evidence")) or []
    beside = {key: record[key] for key in _EVIDENCE_KEYS if record.get(key) is not None}
    if "evidence" not in record and beside.keys() & {"source", "quote"}:
        evidence = [beside]
    answers = _listed(record.get("answers", record.get("answer")))
    return Golden(
        id=made_up if record.get("id") in (None, "") else _text("An id", record["id"]),
        line=line,
        question=question,
        history=history,
        conditions=conditions,
        answers=None if answers is None else tuple(_text("An answer", answer) for answer in answers),
        evidence=tuple(dict.fromkeys(map(evidence_of, evidence))),
        names=names,
        forbidden=tuple(_text("A forbidden document", one) for one in _listed(record.get("forbidden")) or ()),
        drafted=record.get("label") == MODEL_LABELLED,
    )


def evidence_of(item: Any) -> Evidence:
    if isinstance(item, str):
        item = {"source": item}
    given = {key: held for key, held in item.items() if held not in (None, "")} if isinstance(item, Mapping) else {}
    if not given.keys() & {"source", "quote"}:
        raise _bad('Evidence needs a source or a quote, as in [{"source": "leave.md", "quote": "25 days"}].')
    quote = _text("A quote", given["quote"]) if "quote" in given else None
    if quote and not 0 < len(words(quote)) <= _limits.QUOTE_WORDS:
        raise _bad(f"A quote holds 1 to {_limits.QUOTE_WORDS:,} words. Copy the sentences that answer the question.")
    source = _text("A source", given["source"]) if "source" in given else None
    return Evidence(
        source=source and source.removeprefix("./").removeprefix(".\\").removeprefix("/"),
        quote=quote,
        page=_number("page", given["page"], least=1) if "page" in given else None,
        grade=_number("grade", given.get("grade", 1), least=0),
    )


def _listed(given: Any) -> list[Any] | None:
    if given is None or given == "":
        return None
    return list(given) if isinstance(given, list | tuple) else [given]


def _text(what: str, given: Any) -> str:
    if isinstance(given, bool) or not isinstance(given, str | int | float) or not str(given).strip():
        raise _bad(f"{what} is a text that is not empty, not {given!r:.60}.")
    return storable(str(given)).strip()


def _number(key: str, given: Any, *, least: int) -> int:
    found = _WHOLE_NUMBER.fullmatch(str(given).strip())
    if not found or int(found[1]) < least:
        raise _bad(f"A {key} is a whole number from {least}, not {given!r:.60}.")
    return int(found[1])


def _with_distinct_ids(questions: list[Golden]) -> list[Golden]:
    seen: Counter[str] = Counter()
    distinct = []
    for golden in questions:
        name = golden.id
        while seen[name]:
            seen[golden.id] += 1
            name = f"{golden.id}-{seen[golden.id]}"
        seen[name] += 1
        distinct.append(replace(golden, id=name))
    return distinct


def _doubts(questions: list[Golden]) -> list[Problem]:
    doubts = []
    if drafted := sum(golden.drafted for golden in questions):
        message = (
            f"{drafted:,} of the questions are still {MODEL_LABELLED}. They tend to borrow the documents' words, which "
            "flatters the scores. Correct each, and clear its `label`."
        )
        doubts.append(Problem(code="model_labelled", message=message))
    if bare := [
        golden.line for golden in questions if golden.answers is None and not (golden.evidence or golden.forbidden)
    ]:
        message = (
            f"{len(bare):,} of the questions have neither `answers` nor `evidence` (the first is on line {bare[0]}), "
            "so they count only in the metrics that need no labels."
        )
        doubts.append(Problem(code="unlabelled", message=message))
    return doubts


def _bad(message: str) -> UsageError:
    return UsageError(message, code="bad_golden_set")
