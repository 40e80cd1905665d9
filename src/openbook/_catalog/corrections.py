"""Corrections: answers that the owner vouches for.

Each is a document, `@corrections/N`, so its readers, versions, citations, erasure and restoring are any document's.
It has no chunks, and `scoping.within` leaves it out, so no search, listing or other answer knows of it. Its source is
stored as a removed one, which nothing syncs or lists. Its text is the question, a blank line, and the answer.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from openbook._catalog import access, facts, reading, sources, texts, versions
from openbook._catalog.audiences import Audiences
from openbook._catalog.scoping import CORRECTED, CORRECTIONS, VERSIONS, filtered, in_force, not_held, within
from openbook._catalog.store import Transaction, column, value
from openbook._scope import NOBODY, OWNER, Rules, Scope, iso_time
from openbook._types import Citation

GAP = "\n\n"
_PASSAGES = "passages overruled by {}"  # A fact: the version id, start and end of each.


class Row(NamedTuple):
    id: int  # Of its row in `documents`.
    document: str
    version: int
    since: int
    readers: int
    named: int | None  # The audience that was named for it, if one was.
    question: str
    answer: str
    author: str
    expect: str | None


class Overruled(NamedTuple):
    document: str | None  # None once it is erased.
    is_current: bool
    is_changed: bool
    version: int  # The id of the one that was reviewed.


class Passage(NamedTuple):
    correction: int
    document: str
    number: int  # Of its version.
    start: int
    end: int
    text: str


def title_of(question: str) -> str:
    return f"Correction: {question}"


def every(db: Transaction, scope: Scope) -> list[Row]:
    """Newest first. A filter lets a correction through with a page that it overrules, or else by itself."""
    test = in_force(replace(scope, conditions=()), few=True)
    rows = db.rows(
        "SELECT v.id, d.id, d.name, v.number, v.since, d.readers, d.declared FROM versions v CROSS JOIN documents d "
        f"WHERE v.cutting = ? AND d.id = v.document AND {test.sql} AND {not_held(scope)} ORDER BY v.since DESC",
        *(CORRECTED, *test.parameters),
    )
    if rows and scope.conditions:
        passing = _passing(db, scope, {row[1]: row[0] for row in rows})
        rows = [row for row in rows if row[1] in passing]
    if not rows:
        return []
    ids = [row[0] for row in rows]
    whole = texts.whole(db, ids)
    details: dict[int, str] = dict(db.rows("SELECT version, metadata FROM details WHERE version IN ?", ids))
    found = []
    for version, *row in rows:
        question, _, answer = whole[version].partition(GAP)
        stored = json.loads(details[version])
        found.append(Row._make((*row, question, answer, stored["author"], stored.get("expect"))))
    return found


def _passing(db: Transaction, scope: Scope, current: dict[int, int]) -> set[int]:
    test, ids = filtered(scope, few=True), list(current)
    tied = set(column(db, "SELECT correction FROM overruled WHERE correction IN ?", ids))
    by_page = f"SELECT o.correction FROM overruled o, {VERSIONS} WHERE o.correction IN ? AND d.id = o.document"
    by_itself = f"SELECT d.id FROM {VERSIONS} WHERE v.id IN ?"
    loose = [version for one, version in current.items() if one not in tied]
    asked = ((f"{by_page} AND v.id >= o.version", ids), (by_itself, loose))
    return {one for sql, among in asked for one in column(db, f"{sql} AND {test.sql}", among, *test.parameters)}


def overruled(db: Transaction, corrections: Sequence[int]) -> dict[int, list[Overruled]]:
    found = defaultdict(list)
    for correction, name, then, now in db.rows(
        "SELECT o.correction, d.name, o.version, v.id FROM overruled o LEFT JOIN documents d ON d.id = o.document "
        "LEFT JOIN versions v ON v.document = o.document AND v.until IS NULL WHERE o.correction IN ? "
        "ORDER BY o.document",
        list(corrections),
    ):
        found[correction].append(Overruled(name, now is not None, now != then, then))
    return found


def of_erased_pages(db: Transaction) -> list[str]:
    erased = "SELECT correction FROM overruled WHERE document NOT IN (SELECT id FROM documents)"
    return column(db, f"SELECT d.name FROM {VERSIONS} WHERE d.id IN ({erased}) AND v.until IS NULL ORDER BY d.id")


def overrule(db: Transaction, correction: int, pages: Sequence[str], cited: Sequence[Citation]) -> None:
    """Remember these pages' current versions and passages. Only numbers are kept, so an erasure need not look here."""
    spans = [(reading.version_id(db, OWNER, one.document, one.version), one.start, one.end) for one in cited]
    facts.put(db, _PASSAGES.format(correction), spans)
    db.run("DELETE FROM overruled WHERE correction = ?", correction)
    sql = f"INSERT INTO overruled SELECT ?, d.id, v.id FROM {VERSIONS} WHERE d.name IN ? AND v.until IS NULL"
    db.run(sql, correction, list(pages))


def passages(db: Transaction, corrections: Sequence[int], pages: Collection[str]) -> list[Passage]:
    """Those that these corrections overrule in these pages."""
    keys = {_PASSAGES.format(one): one for one in corrections}
    stored = db.rows("SELECT key, value FROM facts WHERE key IN ? ORDER BY key", list(keys))
    spans = [(keys[key], *span) for key, listed in stored for span in json.loads(listed)]
    sql = f"SELECT v.id, d.name, v.number FROM {VERSIONS} WHERE v.id IN ? AND d.name IN ?"
    known = {version: names for version, *names in db.rows(sql, [span[1] for span in spans], list(pages))}
    spans = [span for span in spans if span[1] in known]
    quotes = texts.slices(db, [(version, start, end) for _, version, start, end in spans])
    return [
        Passage._make((correction, *known[version], start, end, text))
        for (correction, version, start, end), text in zip(spans, quotes, strict=True)
    ]


def page_versions(db: Transaction, scope: Scope, cited: Sequence[Citation]) -> dict[int, str]:
    """The documents that are cited, by the id of their version in scope."""
    test = within(scope, few=True)
    sql = f"SELECT v.id, d.name FROM {VERSIONS} WHERE d.name IN ? AND {test.sql}"
    return dict(db.rows(sql, [one.document for one in cited], *test.parameters))


def create(db: Transaction) -> int:
    """It has no version or readers yet."""
    source = value(db, "SELECT id FROM sources WHERE kind = ?", CORRECTED) or sources.create_hidden(db, CORRECTIONS)
    found, name = facts.new_ids(db, "documents"), f"{CORRECTIONS}/{facts.new_ids(db, 'corrections')}"
    db.run(
        "INSERT INTO documents (id, name, source, audience, readers, last_version) VALUES (?, ?, ?, ?, ?, 0)",
        *(found, name, source, Audiences(db).of(()), Audiences(db).of(NOBODY)),
    )
    return found


def write(db: Transaction, correction: int, *, question: str, answer: str, author: str, expect: str | None) -> None:
    now = facts.tick(db)
    access.end(db, [correction], now)
    sql = "UPDATE documents SET last_version = last_version + 1 WHERE id = ? RETURNING name, last_version"
    [(name, number)] = db.rows(sql, correction)
    version = versions.NewVersion(
        document=name,
        digest=str(now),
        text=f"{question}{GAP}{answer}",
        syntax="text",
        title=title_of(question),
        uri=None,
        stated=iso_time(now)[: len("2024-03-01")],
        modified=None,
        metadata={"author": author} | ({"expect": expect} if expect else {}),
        pages=(),
        pdf=None,
        signature=(),
        cutting=CORRECTED,
        chunks=(),
    )
    versions.insert(db, [(correction, number, version)], now)
    db.run("DELETE FROM fields WHERE version IN (SELECT id FROM versions WHERE document = ?)", correction)


def set_readers(db: Transaction, correction: int, rules: Rules | None) -> None:
    """With None, everyone reads it for as long as the book keeps nothing from anybody."""
    if rules is not None:
        if value(db, "SELECT declared FROM documents WHERE id = ?", correction) is None:
            # Its earlier texts were never named for anyone.
            ended = column(db, "SELECT id FROM versions WHERE document = ? AND until IS NOT NULL", correction)
            access.narrow_ended(db, ended, NOBODY)
        named = Audiences(db).of(rules)
        db.run("UPDATE documents SET audience = ?, declared = ? WHERE id = ?", named, named, correction)
    access.settle(db, "id = ?", correction)
