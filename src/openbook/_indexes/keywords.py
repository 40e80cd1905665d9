"""The keyword index: one entry for each chunk, and one for each whole document.

It holds every version and knows nothing of who may see what. It follows the catalog's log, so it can
be deleted at any time.
"""

from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from openbook._catalog import indexing, log
from openbook._catalog.log import Change
from openbook._catalog.store import Transaction
from openbook._indexes.terms_index import TermsIndex, TermsView, TermsWriter
from openbook._text.terms import TERMS_VERSION, terms

_LAYOUT = 2  # Raise it when the fields change, and every book rebuilds its index.
_CHUNKS_PER_READ = 1000


@dataclass(frozen=True)
class KeywordView:
    chunks: TermsView  # Ids are chunks'. Field: text, which starts with the title and section.
    documents: TermsView  # Ids are versions'. Fields: text, and name (the document's id and title).

    @property
    def position(self) -> int:
        return min(self.chunks.position, self.documents.position)


def folder_name(language: str) -> str:
    return f"keywords-{_LAYOUT}.{TERMS_VERSION}-{language}"


class KeywordIndex:
    def __init__(self, folder: Path, language: str) -> None:
        self._language = language
        self._chunks = TermsIndex(folder / "chunks", ["text"])
        self._documents = TermsIndex(folder / "documents", ["text", "name"])

    def view(self) -> KeywordView | None:
        chunks, documents = self._chunks.view(), self._documents.view()
        return KeywordView(chunks, documents) if chunks and documents else None

    def destroy(self) -> None:
        self._chunks.destroy()
        self._documents.destroy()

    def catch_up(self, db: Transaction) -> None:
        """Take in the log up to this snapshot. The caller holds the lock among writers."""
        view, head = self.view(), log.head(db, "keywords")
        positions = (view.chunks.position, view.documents.position) if view else (0, 0)
        if view and positions == (head, head):
            return
        if not view or not all(log.holds(db, at) and at >= log.head(db, "erase") for at in positions):
            self.destroy()
            positions = (0, 0)
        with ExitStack() as stack:
            chunks, documents = (stack.enter_context(index.writer()) for index in (self._chunks, self._documents))
            position = min(positions)
            while changes := log.after(db, position, "keywords", chunks=_CHUNKS_PER_READ):
                self._apply(db, changes, chunks, documents, positions)
                position = changes[-1].position
            documents.commit(head)
            chunks.commit(head)

    def _apply(
        self, db: Transaction, changes: list[Change], chunks: TermsWriter, documents: TermsWriter, had: tuple[int, int]
    ) -> None:
        # A kill between the two commits leaves one index ahead, so each skips what it already has.
        def unseen(change: Change, index: int) -> bool:
            return change.position > had[index]

        # Only chunks that still exist are added, and ids are never reused, so drops can go first.
        drops = [change for change in changes if change.kind != "add"]
        chunks.delete([chunk for change in drops if had[0] and unseen(change, 0) for chunk in change.run.ids])
        documents.delete([change.run.version for change in drops if had[1] and unseen(change, 1)])
        added = {change.run: change for change in changes if change.kind == "add"}
        for version in indexing.versions_of(db, list(added)):
            change = added[version.run]
            bodies = [terms(body, self._language) for _, body in version.chunks]
            leads = {lead: terms(lead, self._language) for lead in {lead for lead, _ in version.chunks}}
            if unseen(change, 0):
                for chunk, (lead, _), body in zip(version.run.ids, version.chunks, bodies, strict=True):
                    chunks.add(chunk, {"text": leads[lead] + body})
            if unseen(change, 1):
                title = terms(version.title or "", self._language)
                name = terms(version.document, self._language) + title
                documents.add(version.run.version, {"text": chain(title, *bodies), "name": name})
