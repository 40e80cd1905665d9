"""The stored format: numbered migrations, applied in order and in one transaction.

A released migration never changes. To change the format, append one.
"""

import os

from openbook._catalog import facts
from openbook._catalog.store import Store, Transaction
from openbook._errors import OpenbookError

# Times are microseconds since 1970. Ids come from counters in `facts`, and are never used twice.
_FIRST = """
CREATE TABLE facts (key {text} PRIMARY KEY, value {text} NOT NULL);
CREATE TABLE settings (key {text} PRIMARY KEY, value {text} NOT NULL);

CREATE TABLE audiences (id {integer} PRIMARY KEY, digest {text} NOT NULL UNIQUE, rules {text} NOT NULL);
CREATE TABLE grants (audience {integer} NOT NULL, clause {integer} NOT NULL, clauses {integer} NOT NULL,
    name {text} NOT NULL);
CREATE INDEX grants_by_name ON grants (name, audience, clause, clauses);

CREATE TABLE sources (id {integer} PRIMARY KEY, name {text} NOT NULL, kind {text} NOT NULL, address {text} NOT NULL,
    audience {integer} NOT NULL, metadata {text} NOT NULL, exclusions {text} NOT NULL, state {text} NOT NULL,
    synced {integer}, removed {integer});
CREATE TABLE items (id {integer} PRIMARY KEY, source {integer} NOT NULL, key {text} NOT NULL,
    key_mark {integer} NOT NULL, stamp_mark {integer} NOT NULL, content_mark {integer} NOT NULL,
    allow_mark {integer} NOT NULL, documents {integer} NOT NULL, UNIQUE (source, key));
CREATE TABLE problems (source {integer} NOT NULL, item {integer}, kind {text} NOT NULL, document {text},
    code {text} NOT NULL, message {text} NOT NULL);
CREATE INDEX problems_by_item ON problems (item);
CREATE TABLE removals (source {integer} NOT NULL, document {text} NOT NULL, PRIMARY KEY (source, document));

CREATE TABLE documents (id {integer} PRIMARY KEY, name {text} NOT NULL UNIQUE, source {integer} NOT NULL,
    item {integer}, audience {integer} NOT NULL, last_version {integer} NOT NULL, edition {text});
CREATE INDEX documents_by_source ON documents (source);
CREATE INDEX documents_by_item ON documents (item);
CREATE INDEX documents_by_audience ON documents (audience);
CREATE TABLE versions (id {integer} PRIMARY KEY, document {integer} NOT NULL, number {integer} NOT NULL,
    since {integer} NOT NULL, until {integer}, first_chunk {integer} NOT NULL, chunks {integer} NOT NULL,
    cutting {text} NOT NULL, space {text} NOT NULL, date {text}, stated {text}, modified {text},
    digest {text} NOT NULL, syntax {text} NOT NULL, title {text}, uri {text}, UNIQUE (document, number));
CREATE INDEX versions_by_cutting ON versions (cutting);
CREATE INDEX versions_by_space ON versions (space);
CREATE TABLE bequests (version {integer} NOT NULL, audience {integer} NOT NULL, PRIMARY KEY (version, audience));
CREATE TABLE details (version {integer} PRIMARY KEY, metadata {text} NOT NULL, pages {text} NOT NULL);
CREATE TABLE texts (version {integer} NOT NULL, block {integer} NOT NULL, text {text} NOT NULL,
    PRIMARY KEY (version, block));
CREATE TABLE originals (version {integer} PRIMARY KEY, content {blob} NOT NULL);
CREATE TABLE fields (version {integer} NOT NULL, key {text} NOT NULL, value {text} NOT NULL, number DOUBLE PRECISION);
CREATE INDEX fields_by_value ON fields (key, value, number, version);
CREATE INDEX fields_by_version ON fields (version);
CREATE TABLE signatures (version {integer} NOT NULL, band {integer} NOT NULL);
CREATE INDEX signatures_by_band ON signatures (band, version);
CREATE INDEX signatures_by_version ON signatures (version);

CREATE TABLE chunks (id {integer} PRIMARY KEY, version {integer} NOT NULL, start {integer} NOT NULL,
    stop {integer} NOT NULL, page {integer}, tokens {integer} NOT NULL, hash {text} NOT NULL,
    section {text} NOT NULL, lead {text} NOT NULL);
CREATE TABLE vectors (hash {text} NOT NULL, space {text} NOT NULL, vector {blob} NOT NULL, PRIMARY KEY (hash, space));
CREATE TABLE log (position {integer} PRIMARY KEY, kind {text} NOT NULL, version {integer} NOT NULL,
    first_chunk {integer} NOT NULL, chunks {integer} NOT NULL);

CREATE TABLE traces (id {text} PRIMARY KEY, started {integer} NOT NULL, verdict {text}, comment {text},
    body {text} NOT NULL);
CREATE INDEX traces_by_time ON traces (started);
CREATE TABLE api_keys (name {text} PRIMARY KEY, digest {text} NOT NULL UNIQUE, names {text} NOT NULL,
    admin {integer} NOT NULL, created {integer} NOT NULL, expires {integer})
"""

_SECOND = """
CREATE TABLE figures (version {integer} NOT NULL, number {integer} NOT NULL, start {integer} NOT NULL,
    stop {integer} NOT NULL, page {integer}, caption {text} NOT NULL, media_type {text} NOT NULL,
    image {blob} NOT NULL, PRIMARY KEY (version, number));
CREATE TABLE cells (version {integer} NOT NULL, number {integer} NOT NULL, start {integer} NOT NULL,
    stop {integer} NOT NULL, outline {text} NOT NULL, content {blob} NOT NULL, PRIMARY KEY (version, number));

ALTER TABLE sources ADD COLUMN nearby {text};
ALTER TABLE sources ADD COLUMN screened {integer};
ALTER TABLE sources ADD COLUMN schedule {integer};
ALTER TABLE sources ADD COLUMN tried {integer};
ALTER TABLE sources ADD COLUMN failures {integer} NOT NULL DEFAULT 0;
ALTER TABLE sources ADD COLUMN machine {text};
ALTER TABLE sources ADD COLUMN wanted {text};
ALTER TABLE sources ADD COLUMN progress {text};
ALTER TABLE sources ADD COLUMN link {text};
ALTER TABLE sources ADD COLUMN connection {text};
ALTER TABLE sources ADD COLUMN weight DOUBLE PRECISION NOT NULL DEFAULT 1;
ALTER TABLE items ADD COLUMN audience {integer};
ALTER TABLE removals ADD COLUMN text_mark {text};
ALTER TABLE documents ADD COLUMN declared {integer};
ALTER TABLE documents ADD COLUMN readers {integer} NOT NULL DEFAULT 0;
ALTER TABLE versions ADD COLUMN readers {integer};
ALTER TABLE traces ADD COLUMN who {text};
ALTER TABLE traces ADD COLUMN outcome {text};
ALTER TABLE traces ADD COLUMN wording {text};
ALTER TABLE traces ADD COLUMN mark {integer};
CREATE INDEX traces_by_asker ON traces (who, mark, started);
DROP INDEX documents_by_audience;
CREATE INDEX grants_by_audience ON grants (audience, name, clause, clauses);
CREATE INDEX versions_by_end ON versions (until) WHERE until IS NOT NULL;
CREATE TABLE rules (path {text} NOT NULL, kind {text} NOT NULL, audience {integer}, origin {text} NOT NULL,
    PRIMARY KEY (path, kind));
CREATE TABLE moves (origin {text} NOT NULL, target {text} NOT NULL, through {integer} NOT NULL,
    PRIMARY KEY (target, origin));
CREATE INDEX moves_by_origin ON moves (origin);
CREATE TABLE shadows (name {text} PRIMARY KEY, stamp {integer} NOT NULL, sketch {blob} NOT NULL, gone {integer});
CREATE TABLE closures (mark {text} NOT NULL, erased {integer} NOT NULL, through {integer} NOT NULL,
    PRIMARY KEY (mark, erased));
CREATE TABLE conversations (id {integer} PRIMARY KEY, owner {text} NOT NULL, name {text} NOT NULL, title {text},
    changed {integer} NOT NULL, UNIQUE (owner, name));
CREATE TABLE turns (id {integer} PRIMARY KEY, conversation {integer} NOT NULL, place {integer} NOT NULL,
    asked {integer} NOT NULL, trace {text}, verdict {text}, comment {text}, question {text}, words {text}, body {text});
CREATE INDEX turns_in_order ON turns (conversation, place, id);
CREATE INDEX turns_by_trace ON turns (trace);
CREATE TABLE turn_sources (turn {integer} NOT NULL, document {text} NOT NULL, version {integer} NOT NULL,
    shown {integer} NOT NULL, PRIMARY KEY (turn, document, version));
CREATE TABLE sessions (digest {text} PRIMARY KEY, subject {text} NOT NULL, label {text} NOT NULL, names {text} NOT NULL,
    began {integer} NOT NULL, checked {integer} NOT NULL, renewal {text}, leased {integer} NOT NULL);
CREATE TABLE overruled (correction {integer} NOT NULL, document {integer} NOT NULL, version {integer} NOT NULL,
    PRIMARY KEY (correction, document));
CREATE TABLE audit (time {integer} NOT NULL, id {text} NOT NULL, who {text} NOT NULL, action {text} NOT NULL,
    documents {text} NOT NULL, detail {text} NOT NULL, PRIMARY KEY (time, id))
"""

MIGRATIONS = [_FIRST, _SECOND]

# What a backup holds: all but `sessions`.
TABLES = (
    *("facts", "settings", "audiences", "grants", "sources", "items", "problems", "removals", "documents"),
    *("versions", "details", "texts", "originals", "fields", "signatures", "chunks", "vectors", "log"),
    *("conversations", "turns", "turn_sources"),
    *("traces", "api_keys", "figures", "cells", "rules", "moves", "shadows", "closures", "audit"),
    "overruled",
)

# The columns that hold what documents and askers said.
_HOLD_TEXT = {
    "sources": ("address", "metadata", "state", "link", "connection"),
    "items": ("key",),
    "problems": ("document", "message"),
    "documents": ("name",),
    "versions": ("title", "uri"),
    "details": ("metadata",),
    "texts": ("text",),
    "originals": ("content",),
    "figures": ("caption", "image"),
    "cells": ("outline", "content"),
    "fields": ("value", "number"),
    "chunks": ("section", "lead"),
    "vectors": ("vector",),
    "conversations": ("title",),
    "turns": ("question", "words", "body", "comment"),
    "turn_sources": ("document",),
    "moves": ("origin", "target"),
    "shadows": ("name", "sketch"),
    "traces": ("comment", "body", "wording", "mark"),
}


def format_of(db: Transaction) -> int:
    return int(facts.get(db, "format", 0)) if db.has_table("facts") else 0


def migrate(store: Store) -> None:
    """Create the catalog, or bring it to this release's format."""
    if store.exists():
        with store.reading() as db:
            if checked_format(db, store.location) == len(MIGRATIONS):
                return
    with store.writing() as db:
        found = checked_format(db, store.location)  # Another process may have been first.
        for migration in MIGRATIONS[found:]:
            for statement in migration.format_map(db.types).split(";"):
                db.run(statement)
        if found < 2:
            from openbook._catalog.upgrading import to_second_format

            to_second_format(db)
        for table, columns in _HOLD_TEXT.items():
            db.keep_out_of_statistics(table, columns)
        if not found:
            facts.put(db, "book", new_book_id())
            facts.put(db, "tabulated", True)  # No version from format 1 waits for its cells.
        facts.put(db, "format", len(MIGRATIONS))


def new_book_id() -> str:
    return os.urandom(8).hex()


def checked_format(db: Transaction, location: str, *, kind: str = "book") -> int:
    found = format_of(db)
    if found > len(MIGRATIONS):
        raise OpenbookError(
            f"The {kind} at {location} has format {found}, from a newer openbook; this one reads up to "
            f"{len(MIGRATIONS)}. Upgrade openbook. Nothing was changed.",
            code="newer_format",
        )
    return found
