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
from openbook._document.naming import family_keys
from openbook._indexes.terms_index import TermsIndex, TermsView, TermsWriter
from openbook._text.clauses import clauses_begun
from openbook._text.keys import dates_held
from openbook._text.names import other_names
from openbook._text.terms import TERMS_VERSION, id_terms, terms

_LAYOUT = 3  # Raise it when the fields change, and every book rebuilds its index.
_CHUNKS_PER_READ = 1000


@dataclass(frozen=True)
class KeywordView:
    chunks: TermsView  # Ids are chunks'. Field: text, with the title, the section, other names and keys.
    # Ids are versions'. Fields: text; name (the document's id and title); alias (its other names); family (its keys).
    documents: TermsView
    language: str

    @property
    def position(self) -> int:
        return min(self.chunks.position, self.documents.position)

    def can_follow(self, db: Transaction) -> bool:
        """Whether it comes from this history, and holds nothing that was erased."""
        positions = (self.chunks.position, self.documents.position)
        return all(log.holds(db, at) and at >= log.head(db, "erase") for at in positions)


def folder_name(language: str) -> str:
    return f"keywords-{_LAYOUT}.{TERMS_VERSION}-{language}"


class KeywordIndex:
    def __init__(self, folder: Path, language: str, *, in_memory: bool = False) -> None:
        self._language = language
        self._chunks = TermsIndex(folder / "chunks", ["text"], in_memory=in_memory)
        self._documents = TermsIndex(folder / "documents", ["text", "name", "alias", "family"], in_memory=in_memory)

    def view(self) -> KeywordView | None:
        chunks, documents = self._chunks.view(), self._documents.view()
        return KeywordView(chunks, documents, self._language) if chunks and documents else None

    def destroy(self) -> None:
        self._chunks.destroy()
        self._documents.destroy()

    def catch_up(self, db: Transaction) -> None:
        """Take in the log up to this snapshot. The caller holds the lock among writers."""
        view, head = self.view(), log.head(db, "keywords")
        positions = (view.chunks.position, view.documents.position) if view else (0, 0)
        if view and positions == (head, head):
            return
        if not view or not view.can_follow(db):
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
            bodies = [self._terms(body) for _, body in version.chunks]
            aliases = terms(" ".join(other_names(version.metadata)), self._language) if version.metadata else []
            name = id_terms(version.document, self._language)
            if unseen(change, 0):
                # A daily note may give its date nowhere but in its file's name.
                shared = aliases + self._dates(version.document, name)
                leads = {lead: self._lead(lead) + shared for lead in {lead for lead, _ in version.chunks}}
                for chunk, (lead, _), body in zip(version.run.ids, version.chunks, bodies, strict=True):
                    chunks.add(chunk, {"text": leads[lead] + body})
            if unseen(change, 1):
                title = terms(version.title, self._language) if version.title else []
                opening = version.chunks[0][1] if version.chunks else ""
                family = family_keys(version.document, version.title, opening)
                fields = {"name": name + title, "alias": aliases, "family": family}
                documents.add(version.run.version, {"text": list(chain(title, aliases, *bodies)), **fields})

    def _terms(self, text: str) -> list[str]:
        words = terms(text, self._language)
        return words + clauses_begun(text) + self._dates(text, words)

    def _lead(self, lead: str) -> list[str]:
        if not lead:
            return []
        words = terms(lead, self._language)
        return words + self._dates(lead, words)

    def _dates(self, text: str, words: list[str]) -> list[str]:
        return dates_held(text, words, self._language)
