"""Permissions, stored once for each distinct set of rules.

Rules are an AND of OR-lists. Each name in each list is one grant, so a view belongs to an audience when
its names hold a grant in every one of the lists.
"""

import hashlib
import json
from collections.abc import Iterable

from openbook._catalog import facts
from openbook._catalog.store import Transaction, column, value
from openbook._scope import EVERYONE, Rules, both

# The audiences that a list of names belongs to.
JOINED = "SELECT audience FROM grants WHERE name IN ? GROUP BY audience HAVING COUNT(DISTINCT clause) = MAX(clauses)"
# Whether they belong to one audience.
BELONGS = "(SELECT COUNT(DISTINCT clause) = MAX(clauses) FROM grants WHERE audience = {} AND name IN ?)"


class Audiences:
    """Turns rules into ids and back, within one transaction."""

    def __init__(self, db: Transaction) -> None:
        self._db = db
        self._ids: dict[Rules, int] = {}
        self._rules: dict[int, Rules] = {}
        self._joined: dict[tuple[tuple[int, ...], Rules], Rules] = {}

    def of(self, rules: Rules) -> int:
        if rules not in self._ids:
            self._ids[rules] = self._stored(rules)
        return self._ids[rules]

    def of_all(self, audiences: tuple[int, ...], more: Rules = ()) -> int:
        """The audience of those who belong to each of these."""
        return self.of(self.joined(audiences, more))

    def joined(self, audiences: tuple[int, ...], more: Rules) -> Rules:
        if (audiences, more) not in self._joined:
            self._joined[audiences, more] = both(more, *map(self.rules, audiences))
        return self._joined[audiences, more]

    def rules(self, audience: int) -> Rules:
        if audience not in self._rules:
            self.load([audience])
        return self._rules[audience]

    def load(self, audiences: list[int]) -> None:
        for audience, spelled in self._db.rows("SELECT id, rules FROM audiences WHERE id IN ?", audiences):
            self._rules[audience] = tuple(map(tuple, json.loads(spelled)))

    def _stored(self, rules: Rules) -> int:
        db, spelled = self._db, json.dumps(rules)
        digest = hashlib.sha256(spelled.encode()).hexdigest()
        audience: int | None = value(db, "SELECT id FROM audiences WHERE digest = ?", digest)
        if audience is None:
            audience = facts.new_ids(db, "audiences")
            db.run("INSERT INTO audiences VALUES (?, ?, ?)", audience, digest, spelled)
            lists = rules or ((EVERYONE,),)
            grants = [(audience, clause, len(lists), name) for clause, names in enumerate(lists) for name in names]
            db.many("INSERT INTO grants VALUES (?, ?, ?, ?)", grants)
        return audience


def last_id(db: Transaction) -> int:
    return int(facts.get(db, "last id of audiences", 0))


def names_since(db: Transaction, audience: int) -> set[str]:
    """The names that no audience up to this one has."""
    if last_id(db) == audience:
        return set()
    return set(column(db, "SELECT name FROM grants GROUP BY name HAVING MIN(audience) > ?", audience))


def spelled_otherwise(db: Transaction, names: Iterable[str]) -> dict[str, str]:
    """For each of these names, one that a permission or a key has, and that differs from it only by case."""
    wanted = set(names)
    if not wanted:
        return {}
    known = {EVERYONE, *column(db, "SELECT DISTINCT name FROM grants")}
    known.update(name for held in column(db, "SELECT names FROM api_keys") for name in json.loads(held))
    spellings: dict[str, list[str]] = {}
    for name in sorted(known):
        spellings.setdefault(name.casefold(), []).append(name)
    others = ((name, other) for name in sorted(wanted) for other in spellings.get(name.casefold(), ()))
    return {name: other for name, other in others if other != name and name != EVERYONE}
