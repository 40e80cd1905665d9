"""Permissions, stored once for each distinct set of rules.

Rules are an AND of OR-lists. Each name in each list is one grant, so a view belongs to an audience when
its names hold a grant in every one of the lists.
"""

import hashlib
import json

from openbook._catalog import facts
from openbook._catalog.store import Transaction, value
from openbook._scope import EVERYONE, Rules

# The audiences that a list of names belongs to.
JOINED = "SELECT audience FROM grants WHERE name IN ? GROUP BY audience HAVING COUNT(DISTINCT clause) = MAX(clauses)"


def audience_of(db: Transaction, rules: Rules) -> int:
    spelled = json.dumps(rules)
    digest = hashlib.sha256(spelled.encode()).hexdigest()
    audience: int | None = value(db, "SELECT id FROM audiences WHERE digest = ?", digest)
    if audience is None:
        audience = facts.new_ids(db, "audiences")
        db.run("INSERT INTO audiences VALUES (?, ?, ?)", audience, digest, spelled)
        lists = rules or ((EVERYONE,),)
        grants = [(audience, clause, len(lists), name) for clause, names in enumerate(lists) for name in names]
        db.many("INSERT INTO grants VALUES (?, ?, ?, ?)", grants)
    return audience


def rules_for(db: Transaction, audience: int) -> Rules:
    return tuple(map(tuple, json.loads(value(db, "SELECT rules FROM audiences WHERE id = ?", audience))))
