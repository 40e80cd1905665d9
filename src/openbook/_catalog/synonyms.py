"""The groups of words that mean the same in this book."""

from collections.abc import Iterable
from typing import TypeAlias

from openbook._catalog import facts
from openbook._catalog.store import Transaction

Groups: TypeAlias = tuple[tuple[str, ...], ...]


def load(db: Transaction) -> Groups:
    return tuple(map(tuple, facts.get(db, "synonyms", ())))


def save(db: Transaction, groups: Iterable[tuple[str, ...]]) -> None:
    facts.put(db, "synonyms", [group for group in groups if len(group) > 1])
