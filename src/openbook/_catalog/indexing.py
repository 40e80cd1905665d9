"""What the keyword index reads in order to follow the log. Indexes hold everything, so this takes no scope."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from openbook._catalog import reading, texts
from openbook._catalog.log import Run
from openbook._catalog.scoping import CORRECTED, VERSIONS
from openbook._catalog.store import Transaction
from openbook._types import Metadata


class Indexed(NamedTuple):
    run: Run
    document: str
    title: str | None
    metadata: Metadata
    chunks: list[tuple[str, str]]  # Each chunk's title and section, and its text.


def versions_of(db: Transaction, runs: Sequence[Run]) -> list[Indexed]:
    """Those of these runs that have not been dropped since."""
    wanted = set(runs)
    sql = f"SELECT v.id, v.first_chunk, v.chunks, d.name, v.title FROM {VERSIONS} WHERE v.id IN ?"
    sql += f" AND v.cutting <> '{CORRECTED}' ORDER BY v.id"
    found = [
        (Run(*row[:3]), row[3], row[4]) for row in db.rows(sql, [run.version for run in runs]) if row[:3] in wanted
    ]
    whole = texts.whole(db, (run.version for run, *_ in found))
    metadata = reading.metadata_of(db, (run.version for run, *_ in found))
    chunks = defaultdict(list)
    sql = "SELECT version, start, stop, lead FROM chunks WHERE id IN ? ORDER BY id"
    for version, start, end, lead in db.rows(sql, [chunk for run, *_ in found for chunk in run.ids]):
        chunks[version].append((lead, whole[version][start:end]))
    return [Indexed(run, name, title, metadata[run.version], chunks[run.version]) for run, name, title in found]
