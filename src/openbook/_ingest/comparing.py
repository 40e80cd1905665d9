"""Compare a source's listing with the last one, and take in the difference. Only a complete listing deletes."""

import json
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from openbook._catalog import items, sources
from openbook._catalog.items import ItemChange, Marks
from openbook._catalog.sources import SourceRow
from openbook._catalog.store import Store
from openbook._errors import OpenbookError
from openbook._ingest.intake import CutterChoice, Intake
from openbook._ingest.known import KnownItem, KnownItems
from openbook._ingest.parsers import reader_stamp
from openbook._ingest.preparing import check_id, checked, content_mark, mark
from openbook._ingest.tally import Tally, failure, printable
from openbook._ingest.workers import Workers
from openbook._protocols import Source
from openbook._scope import Rules, rules_of
from openbook._types import Document, Entry, Gap, Problem, Progress

_NOBODY: Rules = ((),)
_SUDDENLY_EMPTY = Gap(
    code="source_empty",
    message="It is suddenly empty, so nothing was removed. If that is right, run `openbook sync --force`.",
)
_allow_mark = lru_cache(maxsize=4096)(mark)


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
        stored: Callable[[], None],
        retry: bool,
        only: Collection[str] | None,
    ) -> None:
        self._store, self._row, self._tally, self._stored = store, row, tally, stored
        self._intake = Intake(row, workers, choice, self._write)
        self._shared = json.dumps(row.metadata, sort_keys=True)
        self._problems: list[tuple[str, Problem]] = []  # Those of the listing. Each item keeps its own.
        self._only = only  # The keys of a listing that covers only part of the source.
        self._reader_stamp = lru_cache(maxsize=256)(reader_stamp)
        self._complete = only is None
        self._force = False
        self._listed = self._handled = self._kept = 0
        self._total: int | None = None
        with store.reading() as db:
            self._known, self._last_id = KnownItems(items.known(db, row.id, only)), items.last_id(db)
            self._state = sources.state(db, row.id)
            self._removed = sources.removals(db, row.id)
            self._again = {item for item, kind, _ in sources.problems(db, row.id) if retry and kind == "failed"}

    def run(self, open_source: Callable[[], Source], *, force: bool) -> None:
        self._force = force
        for listed in self._listing(open_source):
            if isinstance(listed, Problem):
                self._note(listed)
            else:
                self._listed += 1
                self._compare(listed)
        self._total = self._listed
        self._intake.finish()
        if self._complete and not self._kept and self._known.unseen() and self._known.documents and not self._force:
            self._note(_SUDDENLY_EMPTY)
        self._conclude()

    def _listing(self, open_source: Callable[[], Source]) -> Iterator[Document | Entry | Problem]:
        try:
            for listed in open_source().list(self._state):
                if not isinstance(listed, Problem) and not (
                    isinstance(listed, Document | Entry) and isinstance(listed.id, str)
                ):
                    raise TypeError(f"a source yields a Document or an Entry whose id is a text, not {listed!r:.80}")
                yield listed
        except Exception as error:  # A user's own source may raise anything, and the other sources still sync.
            cause = _as_ours(error, "source_failed")
            yield Gap(code=cause.code, message=f"{cause.message} Nothing was removed.")

    def _note(self, problem: Problem) -> None:
        name = self._row.document_id(problem.document or "")
        self._complete = self._complete and not isinstance(problem, Gap)
        plain = printable(Problem(document=name, code=problem.code, message=problem.message))
        self._problems.append(("failed" if isinstance(problem, Gap) else "warnings", plain))

    def _compare(self, listed: Document | Entry) -> None:
        key, name = listed.id, self._row.document_id(listed.id)
        key_mark = mark(key)
        old, repeated = self._known.see(key_mark)
        if repeated:
            self._repeated(name)
            return
        rules = self._rules(listed, name)
        reader = self._reader(name)
        stamp = mark(listed.stamp, reader, self._shared) if isinstance(listed, Entry) else 0
        marks = Marks(key_mark, stamp, old.content if old else 0, _allow_mark(rules))
        if old and old.id in self._again:
            old = old._replace(stamp=0, content=0)
        if name in self._removed:
            message = "You removed it, so a sync leaves it out. To bring it back, add it by this id."
            self._problems.append(("skipped", Problem(document=name, code="removed", message=message)))
            if old and (old.stamp or isinstance(listed, Document) or listed.allow is not None):
                self._unchanged(key, old, marks._replace(stamp=old.stamp), rules)  # Its history follows today's rules.
        elif old and stamp and old.stamp == stamp:
            self._unchanged(key, old, marks, rules)
        else:
            self._read(listed, old, ItemChange(key=key, marks=marks, rules=rules))

    def _reader(self, name: str) -> str:
        """Asked once for each ending, since the answer can cost a search of the import path."""
        _, dot, ending = name.rpartition("/")[2].rpartition(".")
        return self._reader_stamp(f"file.{ending}" if dot else "file")

    def _rules(self, listed: Document | Entry, name: str) -> Rules:
        try:
            return rules_of(listed.allow)
        except OpenbookError as error:
            message = f"{error.message} Only the owner can see this document."
            self._problems.append(("warnings", printable(Problem(document=name, code=error.code, message=message))))
            return _NOBODY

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
                change.rules = self._rules(document, name)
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
            self._note(_SUDDENLY_EMPTY)
            return
        reader = self._reader(document.filename or name) if document.content is not None else ""
        change.marks = change.marks._replace(content=content_mark(document, reader))
        if old and old.content == change.marks.content:
            self._unchanged(change.key, old, change.marks, change.rules)
        else:
            self._intake.take(change, document)

    def _unchanged(self, key: str, old: KnownItem, marks: Marks, rules: Rules | None) -> None:
        if (old.stamp, old.allow) != (marks.stamp, marks.allow):
            self._intake.take(ItemChange(key=key, marks=marks, rules=rules))
            return
        self._tally.counts["unchanged"] += old.documents
        self._kept += old.documents
        self._handled += 1
        if self._handled % 256 == 0:
            self._intake.keep_moving()
            self._show_progress()

    def _repeated(self, name: str) -> None:
        message = "The source lists this id more than once, and only the first is kept. Give each its own id."
        self._problems.append(("failed", Problem(document=name, code="duplicate_id", message=message)))

    def _write(self, changes: list[ItemChange]) -> None:
        with self._store.writing() as db:
            ids = items.ids_of(db, self._row.id, [change.key for change in changes])
            repeats = {key for key, item in ids.items() if item > self._last_id}  # This very listing added them.
            counts = items.store(db, self._row, [change for change in changes if change.key not in repeats])
        for key in repeats:
            self._repeated(self._row.document_id(key))
        self._tally.counts.update(counts)
        self._kept += counts.total() - counts["removed"]
        self._handled += len(changes)
        self._show_progress()
        self._stored()

    def _show_progress(self) -> None:
        total = self._total or (len(self._known) if len(self._known) >= self._listed else None)
        self._tally.progress(Progress(stage="reading", done=self._handled, total=total))

    def _conclude(self) -> None:
        with self._store.writing() as db:
            if not sources.is_live(db, self._row.id):
                return
            if self._complete:
                self._tally.counts["removed"] += items.remove(db, self._known.unseen())
                sources.note_sync(db, self._row.id, self._savable(self._state), time.time_ns() // 1000)
            if self._only is None:
                sources.note_problems(db, self._row.id, self._problems)
            covered = None if self._only is None else set(items.ids_of(db, self._row.id, list(self._only)).values())
            standing = sources.problems(db, self._row.id)
        self._tally.problems += [
            (kind, problem) for item, kind, problem in standing if covered is None or item in covered
        ]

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
