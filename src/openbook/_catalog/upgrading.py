"""The part of the migration to format 2 that SQL alone can't do: working out every document's and version's readers."""

import json

from openbook._catalog import access, facts, moves, traces
from openbook._catalog.audiences import Audiences
from openbook._catalog.scoping import VERSIONS
from openbook._catalog.store import Transaction, column
from openbook._scope import NOBODY, declared_in


def to_second_format(db: Transaction) -> None:
    audiences = Audiences(db)
    if db.rows("SELECT 1 FROM documents LIMIT 1"):
        db.run("UPDATE documents SET readers = ?", audiences.of(NOBODY))
    # Format 1 took `allow` in front matter for ordinary metadata. An upload is never read again, so it is done here.
    naming = "SELECT version FROM fields WHERE lower(key) = 'allow'"
    for document, metadata in db.rows(
        f"SELECT d.id, t.metadata FROM {VERSIONS} JOIN details t ON t.version = v.id "
        f"WHERE v.number = d.last_version AND v.id IN ({naming})"
    ):
        if (declared := declared_in(json.loads(metadata))) is not None:
            db.run("UPDATE documents SET declared = ? WHERE id = ?", audiences.of(declared), document)
    access.settle(db)
    db.run(
        "UPDATE versions SET readers = (SELECT d.readers FROM documents d WHERE d.id = versions.document) "
        "WHERE until IS NOT NULL"
    )
    kept = db.rows("SELECT v.id, v.readers, b.audience FROM bequests b JOIN versions v ON v.id = b.version")
    access.narrow(db, [(version, old, audiences.rules(more)) for version, old, more in kept if old])
    db.run("DROP TABLE bequests")

    removed = (
        "SELECT d.id FROM documents d JOIN sources s ON s.id = d.source WHERE s.removed IS NOT NULL "
        "OR EXISTS (SELECT 1 FROM removals r WHERE r.source = d.source AND r.document = d.name)"
    )
    access.withdraw(db, column(db, removed))
    erased = column(db, "SELECT document FROM removals EXCEPT SELECT name FROM documents")
    access.note_closures(db, [(name, facts.revision(db)) for name in erased], erased=True)
    db.run("UPDATE sources SET screened = ?", moves.last_version(db))
    traces.fill_columns(db)
