"""Warn that documents which are being shown may be out of date.

A warning names only those documents and their source, whose name starts their ids. The cause may hold an address or
another file's name, so it stays in `status`.

A folder that has vanished counts at once on the machine that last synced it. Any other may have been handed the book
without its folders, so there only what syncs recorded counts.
"""

import platform
from collections.abc import Collection

from openbook._catalog import folders, schedules, sources
from openbook._catalog.store import Store, column
from openbook._scope import iso_time
from openbook._types import Problem

PATIENCE_SECONDS = 0.25  # A disk that works takes under a millisecond, and a network drive a few.


def warnings(store: Store, shown: Collection[str]) -> list[Problem]:
    with store.reading() as db:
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
        here = [sources.by_id(db, one) for one in {row[1] for row in rows} if by_source[one].machine == platform.node()]
    failed |= {row.name for row in here if folders.fault(store, row, patience=PATIENCE_SECONDS)}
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
