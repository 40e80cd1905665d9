"""Small facts about the whole book: its settings, counters and clock."""

import json
import time
from collections.abc import Mapping
from typing import Any

from openbook._catalog.store import Transaction, value
from openbook._settings import Settings

_PUT = "INSERT INTO {} (key, value) VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value"


def get(db: Transaction, key: str, default: Any = None) -> Any:
    stored = value(db, "SELECT value FROM facts WHERE key = ?", key)
    return default if stored is None else json.loads(stored)


def put(db: Transaction, key: str, fact: Any) -> None:
    db.run(_PUT.format("facts"), key, json.dumps(fact))


def increase(db: Transaction, key: str, amount: float) -> None:
    put(db, key, get(db, key, 0) + amount)


def new_ids(db: Transaction, table: str, count: int = 1) -> int:
    """Reserve `count` consecutive ids, and return the first."""
    last: int = get(db, f"last id of {table}", 0)
    put(db, f"last id of {table}", last + count)
    return last + 1


def tick(db: Transaction, count: int = 1) -> int:
    """Mark a change, and return its time: the first of `count` microseconds that no other change gets.

    It never runs backwards, whatever the machines' clocks do.
    """
    now = max(time.time_ns() // 1000, revision(db) + 1)
    put(db, "clock", now + count - 1)
    return now


def revision(db: Transaction) -> int:
    """Differs whenever any document, chunk or permission does."""
    return int(get(db, "clock", 0))


def stored_settings(db: Transaction) -> dict[str, Any]:
    return {key: json.loads(stored) for key, stored in db.rows("SELECT key, value FROM settings")}


def settings(db: Transaction) -> Settings:
    return Settings().changed(stored_settings(db))


def save_settings(db: Transaction, values: Mapping[str, Any]) -> None:
    db.many(_PUT.format("settings"), [(key, json.dumps(setting)) for key, setting in values.items()])
