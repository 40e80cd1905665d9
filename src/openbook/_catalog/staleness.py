"""Warn that documents which are being shown may be out of date.

A warning names only those documents and their source, whose name starts their ids. The cause may hold an address or
another file's name, so it stays in `status`. Only what syncs recorded counts here: no answer waits for a lost disk.
"""

from collections.abc import Collection

from openbook._catalog import schedules, sources
from openbook._catalog.store import Transaction, column
from openbook._scope import iso_time
from openbook._types import Problem


def warnings(db: Transaction, shown: Collection[str]) -> list[Problem]:
    rows = db.rows(
        "SELECT d.name, s.id, s.name, s.synced FROM documents d JOIN sources s ON s.id = d.source "
        "WHERE d.name IN ? AND s.removed IS NULL AND s.address <> '' ORDER BY d.name",
        list(shown),
    )
    if not rows:
        return []
    holders = sources.holders(shown)
    sql = "SELECT document FROM problems WHERE kind = 'failed' AND code <> 'duplicate_id' AND document IN ?"
    failed = {name.rstrip("/") for name in column(db, sql, [*holders, *(f"{name}/" for name in holders)])}
    by_source, found = schedules.every(db), []
    for document, source, name, synced in rows:
        last = f" Its last good sync was at {iso_time(synced)[:16].replace('T', ' ')} UTC." if synced else ""
        effect = f"so what comes from it may be out of date.{last}"
        if name in failed:
            found.append(Problem(code="source_failing", message=f"The source {name} is failing to sync, {effect}"))
        elif by_source[source].is_overdue():
            found.append(Problem(code="source_overdue", message=f"The source {name} is overdue for a sync, {effect}"))
        elif failed & sources.holders([document]):
            message = f"The last sync could not read all of {document}, so what comes from it may be out of date."
            found.append(Problem(document=document, code="source_failing", message=message))
    return list(dict.fromkeys(found))
