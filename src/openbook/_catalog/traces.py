"""Stored traces. A trace's body is JSON, and lists under "documents" every document that it touched.

What a listing filters by is also in columns, so that a filter decodes only the bodies that it returns.
"""

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from openbook._catalog.store import Transaction, column, value

UNSURE = 0.6  # Confidence runs from 0 to 1, and an answer near 0.5 was almost refused.
NO_VOTE = "none"

_ROWS = "SELECT id, started, verdict, comment, body FROM traces"
_ALIKE = 50  # Askings of one wording under one key, among which an earlier turn is looked for.


class TraceRow(NamedTuple):
    id: str
    started: int
    verdict: str | None
    comment: str | None
    body: Mapping[str, Any]


class Wanted(NamedTuple):
    since: int
    outcome: str | None
    verdict: str | None
    who: str | None
    words: str


def outcome_of(body: Mapping[str, Any]) -> str:
    """A greeting has no confidence."""
    if body.get("error"):
        return "failed"
    if body["kind"] == "search":
        return "searched"
    if body["refusal"]:
        return "refused"
    return "unsure" if body["confidence"] is not None and body["confidence"] < UNSURE else "answered"


def question_mark(question: str) -> int:
    return zlib.crc32(_folded(question).encode())


def answer_mark(answer: str) -> int:
    """Of its letters alone, since a client may drop or escape the citation markers."""
    return zlib.crc32("".join(filter(str.isalpha, answer)).encode())


def insert(db: Transaction, traces: Sequence[TraceRow], *, keep: int) -> None:
    rows = [(*trace[:-1], json.dumps(trace.body), *_columns(trace.body)) for trace in traces]
    db.many("INSERT INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
    trim(db, keep)


def fill_columns(db: Transaction) -> None:
    """For traces of format 1, in which only a warning told of an error."""
    for trace in column(db, "SELECT id FROM traces"):
        body = json.loads(value(db, "SELECT body FROM traces WHERE id = ?", trace))
        errors = (one["code"] for one in body["warnings"] if one["message"].startswith("The question ended in"))
        body["error"] = next(errors, None)
        sql = "UPDATE traces SET body = ?, who = ?, outcome = ?, wording = ?, mark = ? WHERE id = ?"
        db.run(sql, json.dumps(body), *_columns(body), trace)


def trim(db: Transaction, keep: int) -> None:
    newest_to_go = value(db, "SELECT started FROM traces ORDER BY started DESC LIMIT 1 OFFSET ?", keep)
    if newest_to_go is not None:
        db.run("DELETE FROM traces WHERE started <= ?", newest_to_go)


def get(db: Transaction, trace: str | None) -> TraceRow | None:
    """One trace by its id, or the newest."""
    rows = (
        db.rows(f"{_ROWS} ORDER BY started DESC LIMIT 1") if trace is None else db.rows(f"{_ROWS} WHERE id = ?", trace)
    )
    return _trace(rows[0]) if rows else None


def since(db: Transaction, moment: int = 0) -> Iterator[TraceRow]:
    """Newest first."""
    return map(_trace, db.stream(f"{_ROWS} WHERE started >= ? ORDER BY started DESC", moment))


def matching(db: Transaction, wanted: Wanted, limit: int, offset: int) -> tuple[list[TraceRow], int]:
    """One page, newest first, and how many match in all."""
    tests = [
        ("started >= ?", wanted.since),
        ("outcome = ?", wanted.outcome),
        (f"COALESCE(verdict, '{NO_VOTE}') = ?", wanted.verdict),
        ("who = ?", wanted.who),
        # Both databases have `replace`, and it reads no character as a wildcard.
        *(("replace(wording, ?, '') <> wording", word) for word in set(_folded(wanted.words).split())),
    ]
    sql, given = zip(*(test for test in tests if test[1] is not None), strict=True)
    where = " AND ".join(sql)
    page = db.rows(f"{_ROWS} WHERE {where} ORDER BY started DESC, id LIMIT ? OFFSET ?", *given, limit, offset)
    return list(map(_trace, page)), value(db, f"SELECT COUNT(*) FROM traces WHERE {where}", *given)


def askers(db: Transaction) -> list[str]:
    return sorted(column(db, "SELECT DISTINCT who FROM traces WHERE who IS NOT NULL"), key=str.casefold)


def asked_before(db: Transaction, mark: int, who: str, moment: int) -> list[TraceRow]:
    """The latest askings of the question with this mark."""
    sql = f"{_ROWS} WHERE who = ? AND mark = ? AND started < ? ORDER BY started DESC LIMIT ?"
    return list(map(_trace, db.rows(sql, who, mark, moment, _ALIKE)))


def set_verdict(db: Transaction, trace: str, verdict: str, comment: str | None) -> None:
    """A vote with no comment keeps the one that it had, unless the verdict changes."""
    sql = "UPDATE traces SET verdict = ?, comment = COALESCE(?, CASE WHEN verdict = ? THEN comment END) WHERE id = ?"
    db.run(sql, verdict, comment, verdict, trace)


def delete_mentioning(db: Transaction, documents: set[str]) -> None:
    doomed = [trace.id for trace in since(db) if not documents.isdisjoint(trace.body["documents"])]
    db.run("DELETE FROM traces WHERE id IN ?", doomed)


def _columns(body: Mapping[str, Any]) -> tuple[str | None, str, str, int]:
    return body.get("who"), outcome_of(body), _folded(body["question"]), question_mark(body["question"])


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _trace(row: tuple[Any, ...]) -> TraceRow:
    return TraceRow._make((*row[:-1], json.loads(row[-1])))
