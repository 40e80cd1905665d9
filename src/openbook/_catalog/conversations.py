"""Stored conversations. Each belongs to one user, and every read takes that user and their scope.

A turn lists in `turn_sources` the versions that its text may come from. Nothing marks a turn as hidden: that is worked
out on each read, from today's permissions, so it follows every way in which a user can lose a document or get it back.
An erased turn keeps its place and nothing else, and reads as a hidden one.
"""

import json
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from openbook._catalog import access, facts
from openbook._catalog.scoping import VERSIONS, Clause, not_held, visible
from openbook._catalog.store import Transaction, column, value
from openbook._scope import Scope
from openbook._text.folding import compatible

_SOURCES = "SELECT 1 FROM turn_sources s WHERE s.turn = t.id AND s.shown = 1"
_ITS_VERSION = f"SELECT 1 FROM {VERSIONS} WHERE d.name = s.document AND v.number = s.version"


class Source(NamedTuple):
    """One that is not `shown` was only given to an LLM. Erasing it erases the turn, but losing it hides nothing."""

    document: str
    version: int
    shown: bool


class TurnRow(NamedTuple):
    id: int
    place: int
    asked: int
    question: str | None
    body: Any
    verdict: str | None
    comment: str | None
    readable: bool
    outdated: bool


def find(db: Transaction, user: str, name: str) -> int | None:
    found: int | None = value(db, "SELECT id FROM conversations WHERE owner = ? AND name = ?", user, name)
    return found


def create(db: Transaction, user: str, name: str, now: int, *, keep: int) -> int:
    """The user's conversations past `keep` go, those that were used longest ago first."""
    sql = "SELECT id FROM conversations WHERE owner = ? ORDER BY changed DESC, id DESC"
    delete(db, column(db, sql, user)[keep - 1 :], now)
    made = facts.new_ids(db, "conversations")
    db.run("INSERT INTO conversations VALUES (?, ?, ?, NULL, ?)", made, user, name, now)
    return made


def rename(db: Transaction, conversation: int, title: str) -> None:
    db.run("UPDATE conversations SET title = ? WHERE id = ?", title, conversation)


def delete(db: Transaction, conversations: list[int], now: int) -> None:
    gone = db.rows("DELETE FROM conversations WHERE id IN ? RETURNING owner, name", conversations)
    turns = column(db, "DELETE FROM turns WHERE conversation IN ? RETURNING id", conversations)
    db.run("DELETE FROM turn_sources WHERE turn IN ?", turns)
    access.note_closures(db, [(_closed_as(*one), now) for one in gone], erased=True)


def delete_all(db: Transaction, user: str, now: int) -> None:
    delete(db, column(db, "SELECT id FROM conversations WHERE owner = ?", user), now)


def delete_again(db: Transaction) -> None:
    """After a restore: those that were deleted since the backup."""
    times: dict[str, int] = dict(db.rows("SELECT mark, through FROM closures WHERE erased = 1"))
    for conversation, user, name, changed in db.rows("SELECT id, owner, name, changed FROM conversations"):
        if changed <= (through := times.get(access.closure_mark(_closed_as(user, name)), 0)):
            delete(db, [conversation], through)


def begin_turn(db: Transaction, conversation: int, place: int, question: str, body: Any, now: int) -> int:
    """The same question in the same place is a second try, and replaces the first. Another comes after it."""
    sql = "DELETE FROM turns WHERE conversation = ? AND place = ? AND question = ? RETURNING id"
    db.run("DELETE FROM turn_sources WHERE turn IN ?", column(db, sql, conversation, place, question))
    turn = facts.new_ids(db, "turns")
    db.run(
        "INSERT INTO turns (id, conversation, place, asked, question, body, words) VALUES (?, ?, ?, ?, ?, ?, ?)",
        *(turn, conversation, place, now, question, json.dumps(body), _folded(question)),
    )
    db.run("UPDATE conversations SET changed = ? WHERE id = ?", now, conversation)
    return turn


def finish_turn(db: Transaction, turn: int, trace: str | None, text: str, body: Any, sources: Iterable[Source]) -> None:
    """Nothing is stored if the conversation was deleted meanwhile."""
    sql = "UPDATE turns SET trace = ?, body = ?, words = words || ? WHERE id = ? RETURNING id"
    if db.rows(sql, trace, json.dumps(body), f"\n{_folded(text)}", turn):
        db.many("INSERT INTO turn_sources VALUES (?, ?, ?, ?)", [(turn, *one[:2], int(one.shown)) for one in sources])


def sources_of(db: Transaction, turns: list[int]) -> list[Source]:
    rows = db.rows("SELECT document, version, shown FROM turn_sources WHERE turn IN ?", turns)
    return [Source(document, version, bool(shown)) for document, version, shown in rows]


def turns(db: Transaction, scope: Scope, conversation: int) -> list[TurnRow]:
    """Of a turn that is not `readable`, only its place and time come back."""
    test = _readable(scope)
    rows = db.rows(
        f"SELECT id, place, asked, question, body, verdict, comment, {test.sql}, "
        f"EXISTS ({_SOURCES} AND EXISTS ({_ITS_VERSION} AND v.until IS NOT NULL)) "
        "FROM turns t WHERE conversation = ? ORDER BY place, id",
        *(*test.parameters, conversation),
    )
    return [
        TurnRow(turn, place, asked, question, json.loads(body), verdict, comment, True, bool(outdated))
        if readable
        else TurnRow(turn, place, asked, None, None, None, None, False, False)
        for turn, place, asked, question, body, verdict, comment, readable, outdated in rows
    ]


def title_of(db: Transaction, scope: Scope, conversation: int) -> str | None:
    """The user's own, or else the first question that they may still see. Their own may quote any turn."""
    test = _readable(scope)
    its = "FROM turns t WHERE t.conversation = c.id"
    hidden = f"SELECT 1 {its} AND t.question IS NOT NULL AND NOT {test.sql}"  # An erasure has cleared the title.
    own = f"CASE WHEN c.title IS NOT NULL AND NOT EXISTS ({hidden}) THEN c.title END"
    first = f"(SELECT question {its} AND {test.sql} ORDER BY place, t.id LIMIT 1)"
    sql = f"SELECT COALESCE({own}, {first}) FROM conversations c WHERE c.id = ?"
    title: str | None = value(db, sql, *test.parameters, *test.parameters, conversation)
    return title


def latest(db: Transaction, scope: Scope, user: str, search: str) -> list[tuple[int, str, int]]:
    """Id, name and time of those that have every word of `search` in their title, or in one readable turn."""
    sql = "SELECT id, name, changed, title FROM conversations WHERE owner = ? ORDER BY changed DESC, id DESC"
    rows, words, test = db.rows(sql, user), _folded(search).split(), _readable(scope)
    if words:
        holds = " AND ".join(["replace(t.words, ?, '') <> t.words"] * len(words))  # LIKE would need escapes.
        sql = f"SELECT conversation FROM turns t WHERE conversation IN ? AND {holds} AND {test.sql}"
        found = set(column(db, sql, [row[0] for row in rows], *words, *test.parameters))
        titled = {one: title for one, *_, title in rows if title and all(word in _folded(title) for word in words)}
        found |= {one for one, title in titled.items() if title_of(db, scope, one) == title}
        rows = [row for row in rows if row[0] in found]
    return [row[:3] for row in rows]


def set_verdict(db: Transaction, user: str, trace: str, verdict: str, comment: str | None) -> bool:
    """Whether the user has a turn with this trace. As on a trace, a repeated vote keeps its comment."""
    sql = (
        "UPDATE turns SET verdict = ?, comment = COALESCE(?, CASE WHEN verdict = ? THEN comment END) "
        "WHERE trace = ? AND conversation IN (SELECT id FROM conversations WHERE owner = ?) RETURNING id"
    )
    return bool(db.rows(sql, verdict, comment, verdict, trace, user))


def erase_mentioning(db: Transaction, documents: Collection[str]) -> None:
    _erase(db, column(db, "SELECT DISTINCT turn FROM turn_sources WHERE document IN ?", list(documents)))


def erase_pruned(db: Transaction) -> None:
    """A turn holds its quotes, which must go when their version does."""
    sql = f"SELECT DISTINCT turn FROM turn_sources s WHERE s.shown = 1 AND NOT EXISTS ({_ITS_VERSION})"
    _erase(db, column(db, sql))


def _erase(db: Transaction, turns: list[int]) -> None:
    emptied = ", ".join(f"{name} = NULL" for name in ("question", "body", "words", "trace", "verdict", "comment"))
    conversations = column(db, f"UPDATE turns SET {emptied} WHERE id IN ? RETURNING conversation", turns)
    db.run("UPDATE conversations SET title = NULL WHERE id IN ?", conversations)
    db.run("DELETE FROM turn_sources WHERE turn IN ?", turns)


def _readable(scope: Scope) -> Clause:
    seen = visible(scope, few=True)
    lost = f"{_SOURCES} AND NOT EXISTS ({_ITS_VERSION} AND {seen.sql} AND {not_held(scope)})"
    return Clause(f"(t.question IS NOT NULL AND NOT EXISTS ({lost}))", seen.parameters)


def _folded(text: str) -> str:
    return compatible(text).casefold()


def _closed_as(user: str, name: str) -> str:
    return f"\x00{user}\x00{name}"  # No document's id holds a NUL.
