"""One tantivy index of ready-made search terms.

Terms are made in Python and only split at spaces here, and queries are built as objects. So nothing
that a user types is ever read as query syntax.
"""

from __future__ import annotations

import math
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import tantivy
from tantivy import Occur, Query

from openbook._catalog.disk import NO_ROOM, disk_full, is_nearly_full
from openbook._errors import OpenbookError
from openbook._protocols import Ids

_REMEMBERED_TERMS, _REMEMBERED_HOLDERS = 4096, 100
_WRITER_BYTES = 48_000_000
# A quota shows nowhere else. The thread that writes new segments doesn't pass its error's number on.
_NO_ROOM_SIGNS = (*map(os.strerror, NO_ROOM), "Worker thread failed")


class Wanted(NamedTuple):
    """One term in one field."""

    field: str
    term: str
    weight: float = 1.0
    edits: int = 0  # Up to 2. Any term that near matches too, and all score alike.


class IndexDamaged(OpenbookError):
    """The caller rebuilds the index, and tries again."""


@contextmanager
def _translated(folder: Path, *, writing: bool = False) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A panic in Rust arrives as a BaseException of a class that can't be imported.
        if not isinstance(error, ValueError | OSError) and type(error).__name__ != "PanicException":
            raise
        if writing and (is_nearly_full(folder) or any(sign in str(error) for sign in _NO_ROOM_SIGNS)):
            raise disk_full(folder) from error
        raise IndexDamaged(
            f"Can't use the keyword index in {folder}: {error}. Delete that folder; it is rebuilt.", code="storage"
        ) from error


class TermsView:
    """The index as one commit left it."""

    def __init__(self, searcher: tantivy.Searcher, schema: tantivy.Schema, folder: Path) -> None:
        self._searcher, self._schema, self._folder = searcher, schema, folder
        # The position is kept in an entry of its own, so that it commits together with what it describes.
        marker = searcher.search(Query.term_query(schema, "id", 0), 1, count=False).hits
        self.position = self._values("position", marker)[0] if marker else 0
        self.size = searcher.num_docs - len(marker)
        self._holders: dict[tuple[Wanted, int], list[tuple[int, float]]] = {}

    def search(
        self, wanted: Sequence[Wanted], k: int, among: Ids | None = None, *, helping: Sequence[Wanted] = ()
    ) -> list[tuple[int, float]]:
        """Ids and BM25 scores of entries that hold a wanted term, best first. `helping` terms only add to a score."""
        if not wanted or k < 1 or (among is not None and not len(among)):
            return []
        with _translated(self._folder):
            query = self._any_of(wanted)
            if helping:
                query = Query.boolean_query([(Occur.Must, query), (Occur.Should, self._any_of(helping))])
            if among is not None:
                allowed = Query.const_score_query(Query.term_set_query(self._schema, "id", among.tolist()), 0.0)
                query = Query.boolean_query([(Occur.Must, query), (Occur.Must, allowed)])
            hits = self._searcher.search(query, k, count=False).hits
            found = zip(self._values("id", hits), (score for score, _ in hits), strict=True)
        return sorted(found, key=lambda pair: (-pair[1], pair[0]))

    def holders(self, wanted: Wanted, k: int, among: Ids | None = None) -> list[tuple[int, float]]:
        """A search for one term. Finding even a few of its entries reads them all, so a short result is kept."""
        if among is not None or k > _REMEMBERED_HOLDERS:
            return self.search([wanted], k, among)
        found = self._holders.get((wanted, k))
        if found is None:
            if len(self._holders) >= _REMEMBERED_TERMS:
                self._holders.clear()
            found = self._holders[wanted, k] = self.search([wanted], k)
        return found

    def frequency(self, field: str, term: str) -> int:
        """How many entries hold the term, in or out of any scope."""
        with _translated(self._folder):
            return self._searcher.doc_freq(field, term)

    def rarity(self, field: str, term: str) -> float:
        """BM25's inverse document frequency. It counts hidden entries too, so it may weigh a match but not be shown."""
        holders = min(self.frequency(field, term), self.size)
        return math.log(1 + (self.size - holders + 0.5) / (holders + 0.5))

    def _any_of(self, wanted: Sequence[Wanted]) -> Query:
        clauses = []
        for field, term, weight, edits in wanted:
            if edits:
                query = Query.fuzzy_term_query(self._schema, field, term, distance=edits)
            else:
                query = Query.term_query(self._schema, field, term, index_option="freq")
            clauses.append((Occur.Should, query if weight == 1 else Query.boost_query(query, weight)))
        return Query.boolean_query(clauses)

    def _values(self, field: str, hits: list[tuple[float, tantivy.DocAddress]]) -> list[int]:
        return [int(found or 0) for found in self._searcher.fast_field_values(field, [address for _, address in hits])]


class TermsWriter:
    def __init__(self, writer: tantivy.IndexWriter, schema: tantivy.Schema) -> None:
        self._writer, self._schema = writer, schema

    def add(self, entry: int, fields: Mapping[str, Sequence[str]]) -> None:
        document = tantivy.Document()
        document.add_integer("id", entry)
        for field, terms in fields.items():
            if terms:
                document.add_text(field, " ".join(terms))
        self._writer.add_document(document)

    def delete(self, entries: Sequence[int]) -> None:
        if entries:
            self._writer.delete_documents_by_query(Query.term_set_query(self._schema, "id", entries))

    def commit(self, position: int) -> None:
        self.delete([0])
        marker = tantivy.Document()
        marker.add_integer("id", 0)
        marker.add_integer("position", position)
        self._writer.add_document(marker)
        self._writer.commit()


class TermsIndex:
    """It keeps counts of terms, and no positions: phrases are looked for in the text of the leading chunks."""

    def __init__(self, folder: Path, fields: Sequence[str], *, in_memory: bool = False) -> None:
        self._folder = folder
        builder = tantivy.SchemaBuilder()
        builder.add_integer_field("id", indexed=True, fast=True)
        builder.add_integer_field("position", fast=True)
        for name in fields:
            builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
        self._schema = builder.build()
        self._in_memory = tantivy.Index(self._schema) if in_memory else None

    def view(self) -> TermsView | None:
        """The latest commit; None when the index is missing or can't be read."""
        try:
            with _translated(self._folder):
                index = self._in_memory or tantivy.Index.open(str(self._folder))
                index.config_reader("manual")
                return TermsView(index.searcher(), index.schema, self._folder)
        except IndexDamaged:
            return None

    @contextmanager
    def writer(self) -> Iterator[TermsWriter]:
        """The caller holds the lock among writers."""
        if not self._in_memory:
            self._folder.mkdir(parents=True, exist_ok=True)
        with _translated(self._folder, writing=True):
            index = self._in_memory or tantivy.Index(self._schema, path=str(self._folder))
            index.config_reader("manual")
            writer = index.writer(heap_size=_WRITER_BYTES, num_threads=1)
            try:
                yield TermsWriter(writer, self._schema)
            finally:
                writer.wait_merging_threads()  # This also frees tantivy's own lock.

    def destroy(self) -> None:
        """Deleted terms stay in the dictionary, so this is also how text is erased."""
        if self._in_memory:
            self._in_memory = tantivy.Index(self._schema)
        else:
            shutil.rmtree(self._folder, ignore_errors=True)
