"""Turn a scope into SQL. This is the one place where permissions, filters and time are decided.

Metadata is flattened into `fields`, a row for each value. A value is spelled with a letter for its type
in front, so the text "42" and the number 42 never meet, on any database.
"""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from openbook._catalog.audiences import BELONGS, JOINED
from openbook._catalog.store import Transaction, value
from openbook._scope import Condition, Scope, Untyped, Value

VERSIONS = "versions v JOIN documents d ON d.id = v.document"
CORRECTIONS = "@corrections"  # The source whose documents are corrections.
CORRECTED = "correction"  # Its kind, and the `cutting` of their versions, which are never cut or indexed.
# Whether any path, source or document is for some people only. A correction's own readers don't count.
HAS_READERS = (
    "(EXISTS (SELECT 1 FROM audiences WHERE rules <> '[]') AND ("
    f"EXISTS (SELECT 1 FROM rules WHERE substr(path, 1, {len(CORRECTIONS) + 1}) <> '{CORRECTIONS}/') OR "
    "EXISTS (SELECT 1 FROM sources s JOIN audiences a ON a.id = s.audience WHERE a.rules <> '[]') OR "
    f"EXISTS (SELECT 1 FROM {VERSIONS} JOIN audiences a ON a.id = d.readers "
    f"WHERE a.rules <> '[]' AND v.cutting <> '{CORRECTED}')))"
)
BUILT_IN_KEYS = ("document", "source", "date")

# PostgreSQL indexes about 2,700 bytes. Longer keys and values are cut, and end in a hash of the whole.
_KEY_LENGTH = 100
_VALUE_LENGTH = 500
_LAST = "\U0010ffff"  # Sorts after every character.


class Clause(NamedTuple):
    sql: str
    parameters: tuple[Any, ...] = ()


def visible(scope: Scope, *, few: bool = False) -> Clause:
    """Which rows of VERSIONS this asker may see, today. `access` says how a row gets its readers.

    A query that checks only a `few` rows looks at their audiences, and not at all that the asker belongs to.
    """
    if scope.names is None:
        return Clause("1 = 1")
    names = sorted(scope.names)
    test = BELONGS if few else f"{{}} IN ({JOINED})"
    return Clause(f"{test.format('d.readers')} AND (v.readers IS NULL OR {test.format('v.readers')})", (names, names))


def not_held(scope: Scope) -> str:
    """A test for rows of VERSIONS that may be corrections.

    One that names no readers may tell of any page. So once the book has a restriction, only the owner gets it.
    """
    return (
        "1 = 1"
        if scope.names is None
        else f"(v.cutting <> '{CORRECTED}' OR d.declared IS NOT NULL OR NOT {HAS_READERS})"
    )


def filtered(scope: Scope, *, few: bool = False) -> Clause:
    """Which rows of VERSIONS are visible and pass the filters, at any time."""
    return _joined("AND", [visible(scope, few=few), *map(_condition, scope.conditions)])


def within(scope: Scope, *, few: bool = False) -> Clause:
    """Which rows of VERSIONS are in scope. A correction is not: it must bear on no question but its own."""
    return _joined("AND", [in_force(scope, few=few), Clause(f"v.cutting <> '{CORRECTED}'")])


def is_correction(document: str) -> bool:
    return document.partition("/")[0] == CORRECTIONS


def in_force(scope: Scope, *, few: bool = False) -> Clause:
    """Which rows of VERSIONS are visible, pass the filters, and are current at the scope's time."""
    if scope.at is None:
        return _joined("AND", [Clause("v.until IS NULL"), filtered(scope, few=few)])
    then = Clause("v.since <= ? AND (v.until IS NULL OR v.until > ?)", (scope.at, scope.at))
    return _joined("AND", [then, filtered(scope, few=few)])


def unknown_keys(db: Transaction, scope: Scope) -> list[str]:
    """The filter's keys that no visible document has."""
    seen = visible(scope)
    sql = f"SELECT 1 FROM {VERSIONS} JOIN fields f ON f.version = v.id WHERE f.key = ? AND {seen.sql} LIMIT 1"
    keys = dict.fromkeys(condition.key for condition in scope.conditions if condition.key not in BUILT_IN_KEYS)
    return [key for key in keys if not value(db, sql, _short(key, _KEY_LENGTH), *seen.parameters)]


def unknown_sources(db: Transaction, scope: Scope) -> list[str]:
    """Those that the filter leaves out, and the book lacks. A view is not told, as it may not know what exists."""
    left_out = [one for one in scope.conditions if (one.key, one.operator, one.is_negated) == ("source", "in", True)]
    if scope.names is not None or not left_out:
        return []
    known = {name for (name,) in db.rows("SELECT name FROM sources")}
    return sorted({name for one in left_out for name in one.values if isinstance(name, str)} - known)


def fields_of(metadata: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str, float | None]]:
    """Key, spelled value and number. A list gives each of its items; a mapping gives dotted keys."""
    for key, held in metadata.items():
        for item in held if isinstance(held, list) else [held]:
            if isinstance(item, dict):
                yield from fields_of(item, f"{prefix}{key}.")
            elif isinstance(item, list):
                yield from fields_of({key: item}, prefix)
            else:
                number = float(item) if _is_number(item) and abs(item) < 1e300 else None
                yield _short(prefix + key, _KEY_LENGTH), _spelled(item), number


def _condition(condition: Condition) -> Clause:
    test = _test(condition)
    # A test of a missing date is NULL, and so would be its plain NOT.
    return Clause(f"({test.sql}) IS NOT TRUE", test.parameters) if condition.is_negated else test


def _test(condition: Condition) -> Clause:
    match condition.key:
        case "date":
            return _on_date(condition)
        case "document":
            return _on_text("d.name", condition)
        case "source":
            named = _on_text("name", condition)
            ours = Clause(f"d.source IN (SELECT id FROM sources WHERE {named.sql})", named.parameters)
            return _joined("OR", [ours, _on_field(condition)])  # Records often bring a `source` of their own.
    return _on_field(condition)


def _on_text(column: str, condition: Condition) -> Clause:
    texts = [str(text) for text in condition.values if text is not None]
    match condition.operator:
        case "in":
            return Clause(f"{column} IN ?", (texts,))
        case "gte":
            return Clause(f"{column} >= ?", (texts[0],))
        case "lte":
            return Clause(f"{column} <= ?", (texts[0],))
    return Clause(f"{column} BETWEEN ? AND ?", (texts[0], texts[0] + _LAST))


def _on_date(condition: Condition) -> Clause:
    """A year or a month stands for all of its days."""
    days = [str(day)[: len("2024-03-01")] for day in condition.values]
    match condition.operator:
        case "in":
            return Clause("v.date IN ? OR substr(v.date, 1, 7) IN ? OR substr(v.date, 1, 4) IN ?", (days, days, days))
        case "gte":
            return Clause("v.date >= ?", (days[0],))
        case "lte":
            return Clause("v.date <= ?", (days[0] + _LAST,))
    return _on_text("v.date", condition)


def _on_field(condition: Condition) -> Clause:
    if condition.operator == "in":
        readings = [*condition.values, *(text.typed() for text in condition.values if isinstance(text, Untyped))]
        test = Clause("value IN ?", ([_spelled(reading) for reading in readings],))
    elif condition.operator == "prefix":
        start = f"s{condition.values[0]}"
        test = Clause("value BETWEEN ? AND ?", (start, start + _LAST))
    else:
        test = _bounded(">=" if condition.operator == "gte" else "<=", condition.values[0])
    return Clause(
        f"v.id + 0 IN (SELECT version FROM fields WHERE key = ? AND ({test.sql}))",
        (_short(condition.key, _KEY_LENGTH), *test.parameters),
    )


def _bounded(sign: str, bound: Any) -> Clause:
    if _is_number(bound):
        return Clause(f"number {sign} ?", (float(bound),))
    if isinstance(bound, Untyped) and _is_number(bound.typed()):
        # It may also mean text that starts with a digit, such as a date. It never means "unknown".
        as_text = Clause(f"value >= 's0' AND value < 's:' AND value {sign} ?", (f"s{bound}",))
        return _joined("OR", [_bounded(sign, bound.typed()), as_text])
    return Clause(f"value >= 's' AND value < 't' AND value {sign} ?", (f"s{bound}",))


def _spelled(item: Value) -> str:
    if isinstance(item, str):
        return _short(f"s{item}", _VALUE_LENGTH)
    if isinstance(item, float) and item.is_integer():
        item = int(item)
    return _short(f"n{item}", _VALUE_LENGTH) if _is_number(item) else f"b{item}"


def _is_number(item: object) -> bool:
    return isinstance(item, int | float) and not isinstance(item, bool)


def _short(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + hashlib.sha256(text.encode()).hexdigest()[:24]


def _joined(word: str, clauses: list[Clause]) -> Clause:
    sql = f" {word} ".join(f"({clause.sql})" for clause in clauses)
    return Clause(f"({sql})", tuple(parameter for clause in clauses for parameter in clause.parameters))
