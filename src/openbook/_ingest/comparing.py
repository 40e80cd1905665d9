"""Compare a source's listing with the last one, and take in the difference. Only a complete listing deletes."""

import json
import platform
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from openbook._catalog import items, moves, path_rules, schedules, sources
from openbook._catalog.items import ItemChange, Marks
from openbook._catalog.moves import Shadow
from openbook._catalog.sources import PATH, SourceRow
from openbook._catalog.store import Store, Transaction
from openbook._errors import OpenbookError
from openbook._ingest import vanishing
from openbook._ingest.intake import CutterChoice, Intake
from openbook._ingest.known import KnownItem, KnownItems
from openbook._ingest.left_out import LeftOut
from openbook._ingest.moving import Moves
from openbook._ingest.parsers import reader_stamp
from openbook._ingest.preparing import check_id, checked, content_mark, mark
from openbook._ingest.quiet import QuietFolders
from openbook._ingest.sources.items import Excluded, Folder, Records, Unsure
from openbook._ingest.sources.local import LocalSource
from openbook._ingest.tally import Tally, failure, printable
from openbook._ingest.workers import Workers
from openbook._protocols import Source
from openbook._scope import NOBODY, Rules, rules_of
from openbook._text.amounts import counted
from openbook._types import Document, Entry, Gap, Problem, Progress

Listed = TypeVar("Listed")

_LISTED = (Entry, Document)
_allow_mark = lru_cache(maxsize=4096)(mark)
_NO_RULES = mark(())


class Comparison:
    """One sync of one source. The caller holds the source's lock."""

    def __init__(
        self,
        store: Store,
        row: SourceRow,
        *,
        workers: Workers,
        choice: CutterChoice,
        tally: Tally,
        stored: Callable[[int], None],
        aides: int,
        retry: bool,
        only: Collection[str] | None,
    ) -> None:
        self._store, self._row, self._tally, self._stored = store, row, tally, stored
        self._intake = Intake(row, workers, choice, self._write, aides=aides)
        self._shared = json.dumps(row.metadata, sort_keys=True)
        self._problems: list[tuple[str, Problem]] = []  # Those of the listing. Each item keeps its own.
        self._only = only  # The keys of a listing that covers only part of the source.
        self._reader_stamp = lru_cache(maxsize=256)(lambda ending: reader_stamp(f"file{ending}"))
        self._gaps: list[str] = []  # The keys of what could not be listed.
        # What looks like a file that is left out waits for the end of the listing, with the records that it holds.
        self._doubtful: dict[str, tuple[Document | Entry, list[Shadow], list[Document | Entry]]] = {}
        self._listing_ended = self._is_unsure = False
        self._force = False
        self._listed = self._handled = self._kept = 0
        self._total: int | None = None
        with store.reading() as db:
            self._last_id = items.last_id(db)
            self._state = sources.state(db, row.id)
            self._left_out = LeftOut(db, row)
            self._moves = Moves(db, row, self._left_out)
            self._again = {item for item, kind, _ in sources.problems(db, row.id) if retry and kind == "failed"}
            self._quiet = QuietFolders(db, row, self._left_out, self._again, is_whole=only is None)

    @cached_property
    def _known(self) -> KnownItems:
        """Read before this sync stores anything, and not at all if every folder is quiet."""
        with self._store.reading() as db:
            return KnownItems(items.known(db, self._row.id, self._only))

    def _unseen(self) -> list[int]:
        if self._only is not None or self._quiet.are_all:
            return []
        known = self._known
        with self._store.reading() as db:
            return self._quiet.outside(db, known)

    def run(self, open_source: Callable[[], Source], *, force: bool) -> bool:
        """Says whether that was enough. A listing of some files can't tell a copy from a move."""
        self._force = force
        for listed in self._listing(lambda: self._opened(open_source())):
            if not isinstance(listed, Folder):
                self._take(listed)
            elif passed := self._quiet.passed_over(listed):
                self._listed += passed.items
                self._keep(passed.documents, passed.items)
            else:
                self._quiet.note(listed, [self._take(one) for one in self._listing(listed.items)])
        self._total, self._listing_ended = self._listed, True
        if self._only is None:
            self._settle_the_doubtful()
        self._intake.finish()
        unseen = self._unseen()
        is_empty = not (self._kept or self._left_out.moved) and unseen and self._known.documents
        if self._only is None and not self._gaps and is_empty and not self._force:
            self._note(vanishing.suddenly_empty(self._row))
        if self._is_unsure and not self._gaps and not self._force and (missing := len(self._known.unseen())):
            message = (
                f"A listing that may not be whole lacks {counted(missing, 'document')}, so nothing was removed. "
                f"To accept that, run {vanishing.forced_sync(self._row)}."
            )
            self._note(Gap(code="listing_unsure", message=message))
        self._conclude(unseen)
        return self._only is None or not self._doubtful

    def close(self) -> None:
        self._intake.close()

    def _settle_the_doubtful(self) -> None:
        name_of = self._row.document_id
        held = self._left_out.held_among({name_of(key): alike for key, (_, alike, _) in self._doubtful.items()})
        for key, (listed, _, members) in self._doubtful.items():
            if name_of(key) in held:
                self._left_out.note(name_of(key), listed, held=True)
            else:
                for member in members:
                    self._compare(member, again=member is listed)

    def _take(self, listed: Document | Entry | Problem) -> bool:
        """Says whether it needed nothing."""
        if isinstance(listed, Problem):
            self._note(listed)
            return False
        self._listed += 1
        if not (is_as_before := self._is_as_before(listed)):
            self._sort(listed)
        return is_as_before

    def _opened(self, source: Source) -> Iterable[Document | Entry | Problem | Folder]:
        return source.by_folder() if type(source) is LocalSource else source.list(self._state)

    def _listing(self, listing: Callable[[], Iterable[Listed]]) -> Iterator[Listed | Gap]:
        try:
            for listed in listing():
                if not (isinstance(listed, _LISTED) and isinstance(listed.id, str)) and not isinstance(
                    listed, Problem | Folder
                ):
                    raise TypeError(f"a source yields a Document or an Entry whose id is a text, not {listed!r:.80}")
                yield listed
        except Exception as error:  # A user's own source may raise anything, and the other sources still sync.
            cause = _as_ours(error, "source_failed")
            yield Gap(code=cause.code, message=f"{cause.message} Nothing was removed.")

    def _note(self, problem: Problem) -> None:
        name = self._row.document_id(problem.document or "")
        self._gaps += [problem.document or ""] if isinstance(problem, Gap) else []
        self._is_unsure |= isinstance(problem, Unsure)
        plain = printable(Problem(document=name, code=problem.code, message=problem.message))
        self._problems.append(("failed" if isinstance(problem, Gap) else "warnings", plain))

    def _is_as_before(self, listed: Document | Entry) -> bool:
        """Count it as unchanged, if it plainly is. Nearly all of a listing ends here, so this builds nothing."""
        if type(listed) is not Entry or listed.allow is not None or self._doubtful or self._known.is_empty:
            return False
        name = self._row.document_id(listed.id)
        if self._left_out.may_concern(name):
            return False
        stamp = mark(listed.stamp, self._reader(name), self._shared)
        documents = self._known.see_unchanged(mark(listed.id), stamp, _NO_RULES, self._again)
        if documents is not None:
            self._keep(documents)
        return documents is not None

    def _sort(self, listed: Document | Entry) -> None:
        name = self._row.document_id(listed.id)
        last = next(reversed(self._doubtful), None)
        if last and listed.id.startswith(f"{last}/"):
            self._doubtful[last][2].append(listed)
        elif isinstance(listed, Excluded) or self._left_out.covers(name):
            self._left_out.note(name, listed)
        elif not isinstance(listed, Records):
            self._compare(listed)
        else:
            self._left_out.note_let_in(name)
            if listed.id and (lookalikes := self._left_out.lookalikes(name, listed, listed.fetch, is_new=False)):
                self._doubtful[listed.id] = (listed, lookalikes, [])

    def _compare(self, listed: Document | Entry, *, again: bool = False) -> None:
        key, name = listed.id, self._row.document_id(listed.id)
        key_mark = mark(key)
        old, repeated = self._known.see(key_mark)
        if repeated and not again:
            self._repeated(name)
            return
        rules = self._rules(listed, name)
        reader = self._reader(name)
        stamp = mark(listed.stamp, reader, self._shared) if isinstance(listed, Entry) else 0
        marks = Marks(key_mark, stamp, old.content if old else 0, _allow_mark(rules))
        change = ItemChange(key=key, marks=marks, rules=rules, silent=self._row.kind == PATH and listed.allow is None)
        if old and old.id in self._again:
            old = old._replace(stamp=0, content=0)
        if name in self._left_out.removed:
            self._left_out.note(name, listed)
            message = "You removed it, so a sync leaves it out. To bring it back, add it by this id."
            self._problems.append(("skipped", Problem(document=name, code="removed", message=message)))
            return
        self._left_out.note_let_in(name)
        if old and stamp and old.stamp == stamp:
            self._unchanged(old, change)
        else:
            self._read(listed, old, change)

    def _reader(self, name: str) -> str:
        """Asked once for each ending, since the answer can cost a search of the import path."""
        dot = name.rfind(".")
        return self._reader_stamp("" if dot < 0 or "/" in (ending := name[dot:]) else ending)

    def _rules(self, listed: Document | Entry, name: str) -> Rules:
        try:
            return rules_of(listed.allow)
        except OpenbookError as error:
            message = f"{error.message} Only the owner can see this document."
            self._problems.append(("warnings", printable(Problem(document=name, code=error.code, message=message))))
            return NOBODY

    def _read(self, listed: Document | Entry, old: KnownItem | None, change: ItemChange) -> None:
        name = self._row.document_id(listed.id)
        try:
            check_id(name)
        except OpenbookError as error:
            self._problems.append(failure(name[:200], error))
            return
        try:
            document = checked(listed.fetch() if isinstance(listed, Entry) else listed, self._row.metadata)
            if listed.allow is None and document.allow is not None:
                # It would be forgotten by the next sync that doesn't fetch, so such a document is fetched each time.
                change.rules, change.silent = self._rules(document, name), False
                change.marks = change.marks._replace(stamp=0, allow=_allow_mark(change.rules))
        except Exception as error:  # Whatever went wrong, it costs this document only.
            marks = change.marks._replace(stamp=0, content=0)
            rules = None if old and not old.stamp and listed.allow is None else change.rules
            self._intake.take(
                replace(change, marks=marks, rules=rules, problems=[failure(name, _as_ours(error, "unreadable"))])
            )
            return
        is_whole_source = not listed.id
        if is_whole_source and old and old.documents and not self._force and _is_blank(document):
            self._note(vanishing.suddenly_empty(self._row))
            return
        reader = self._reader(document.filename or name) if document.content is not None else ""
        change.marks = change.marks._replace(content=content_mark(document, reader))
        if old and old.content == change.marks.content:
            self._unchanged(old, change)
        elif (
            not self._listing_ended
            and (lookalikes := self._left_out.lookalikes(name, listed, lambda: document, is_new=not old)) is not None
        ):
            self._doubtful[listed.id] = (listed, lookalikes, [listed])
        else:
            self._intake.take(change, document)

    def _unchanged(self, old: KnownItem, change: ItemChange) -> None:
        if (old.stamp, old.allow) != (change.marks.stamp, change.marks.allow):
            self._intake.take(change)
        else:
            self._keep(old.documents)

    def _keep(self, documents: int, items: int = 1) -> None:
        self._tally.counts["unchanged"] += documents
        self._kept += documents
        self._handled += items
        if self._handled % 256 < items:
            self._intake.keep_moving()
            self._show_progress()

    def _repeated(self, name: str) -> None:
        message = "The source lists this id more than once, and only the first is kept. Give each its own id."
        self._problems.append(("failed", Problem(document=name, code="duplicate_id", message=message)))

    def _write(self, changes: list[ItemChange]) -> None:
        with self._store.writing() as db:
            ids = items.ids_of(db, self._row.id, [change.key for change in changes])
            repeats = {key for key, item in ids.items() if item > self._last_id}  # This very listing added them.
            admitted = [self._left_out.admitted(db, change) for change in changes if change.key not in repeats]
            last = moves.last_version(db)
            stored = items.store(db, self._row, admitted)
            self._moves.keep_back(db, last)
            self._tally.count(db, stored)
        for key in repeats:
            self._repeated(self._row.document_id(key))
        self._kept += stored.counts.total() - stored.counts["removed"]
        self._handled += len(changes)
        self._show_progress()
        self._stored(stored.chunks)

    def _show_progress(self) -> None:
        known = self._quiet.items or len(self._known)
        total = self._total or (known if known >= self._listed else None)
        self._tally.progress(Progress(stage="reading", done=self._handled, total=total))

    def _conclude(self, unseen: list[int]) -> None:
        with self._store.writing() as db:
            if not sources.is_live(db, self._row.id):
                return
            whole = self._only is None
            vanished = vanishing.remove(db, self._row, unseen, self._gaps)
            self._tally.counts["removed"] += vanished.removed
            self._tally.log(db, list(map(self._row.document_id, vanished.keys)), "no longer in the source")
            self._left_out.conclude(db, complete=whole and not self._gaps)
            moved = self._moves.conclude(db, vanished.lingering, has_lost=bool(vanished.keys))
            if whole:
                self._conclude_listing(db, set(vanished.keys) - sources.holders(map(self._row.key_of, moved)))
            covered = None if self._only is None else set(items.ids_of(db, self._row.id, list(self._only)).values())
            standing = sources.problems(db, self._row.id)
        self._tally.problems += [
            (kind, problem) for item, kind, problem in standing if covered is None or item in covered
        ]

    def _conclude_listing(self, db: Transaction, lost: set[str]) -> None:
        self._quiet.save(db)
        if not self._gaps:
            path_rules.forget_releases(db, self._row.name)
        for gap in vanishing.emptied_folders(db, self._row, lost, is_left_out=self._left_out.covers, force=self._force):
            self._note(gap)
        if not self._gaps:
            sources.note_sync(db, self._row.id, self._savable(self._state), time.time_ns() // 1000)
        schedules.note_try(db, self._row.id, failed=bool(self._gaps), machine=platform.node())
        sources.note_problems(db, self._row.id, self._problems)

    def _savable(self, state: dict[str, Any]) -> dict[str, Any]:
        try:
            json.dumps(state)
        except (TypeError, ValueError) as error:
            self._note(
                Problem(code="bad_state", message=f"The source's state was not saved, as it is not JSON: {error}.")
            )
            return {}
        return state


def _is_blank(document: Document) -> bool:
    return not (document.content or document.text or "").strip()


def _as_ours(error: Exception, code: str) -> OpenbookError:
    return error if isinstance(error, OpenbookError) else OpenbookError(f"{type(error).__name__}: {error}.", code=code)
