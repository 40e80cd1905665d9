"""`Book`: the owner's way in. Each method checks its arguments and hands over to the part that does the work.

Those parts are imported when first used, so that importing openbook stays quick.
"""

from __future__ import annotations

import threading
from collections.abc import Generator, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from openbook._catalog import audit
from openbook._catalog.opening import store_at
from openbook._errors import UsageError
from openbook._protocols import LLM, Embedder, Reranker, VectorIndex
from openbook._scope import Scope, Time, iso_time, moment_of, storable, view_names
from openbook._settings import known_key
from openbook._types import (
    Allow,
    Allowed,
    Audit,
    Correction,
    FilePath,
    Metadata,
    Model,
    OnProgress,
    Outcome,
    Status,
    SyncReport,
    Verdict,
    Vote,
)
from openbook._view import Filter, History, View
from openbook._wiring import OwnParts, Wiring

if TYPE_CHECKING:
    from openbook._evaluate.golden.sets import Questions
    from openbook._evaluate.results import Diagnosis, Evaluation, Report, StoredTrace, Traces, Tuning
    from openbook._owner.adding import Addable, Addition
    from openbook._owner.correcting import Corrections
    from openbook._owner.keys import Keys
    from openbook._owner.synonyms import Synonyms
    from openbook._text.durations import Duration

_NOT_GIVEN: Any = object()


class Book(View):
    """One searchable collection, in a folder or at a postgresql:// URL. It is the owner, and sees everything.

    A missing book is created when first used, unless `create` is false. `embedder`, `reranker`, `llm` and
    `vector_index` take the place of those settings; `llm` may also be a name such as "ollama/llama3.2".
    A book is safe to share between threads.
    """

    def __init__(
        self,
        location: FilePath = ".openbook",
        *,
        create: bool = True,
        embedder: Embedder | None = None,
        reranker: Reranker | None = None,
        llm: LLM | str | None = None,
        vector_index: VectorIndex | None = None,
    ) -> None:
        own = OwnParts(embedder=embedder, reranker=reranker, llm=llm, vector_index=vector_index)
        super().__init__(Wiring(store_at(location), own, create=create), None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Book({self._wiring.unopened.location!r})"

    def close(self) -> None:
        self._wiring.close()

    def view(self, names: Iterable[str], *, who: str | None = None) -> View:
        """The book as these names, and `everyone`, may see it. `who` is the asker in traces and the audit log."""
        if not isinstance(who, str | None):
            raise UsageError(f"`who` is a text, such as a user's id, not {who!r:.80}.", code="bad_names")
        return View(self._wiring, view_names(names), storable(who or self._who))

    def add(
        self,
        source: Addable | Iterable[Addable],
        *,
        name: str | None = None,
        allow: Allow | None = None,
        metadata: Metadata | None = None,
        exclude: Sequence[str] | None = None,
        include: Sequence[str] | None = None,
        every: Duration | None = None,
        weight: float | None = None,
        link: str | None = None,
        vectors: bool = True,
        dry_run: bool = False,
        dask: str | None = None,
        progress: OnProgress | None = None,
    ) -> SyncReport:
        """Remember a path, a URL or a `Source`, and index it; or upsert some `Document`s.

        Adding a source again syncs it, and keeps each option that is not given. Exclusions add up, until `include`
        lifts one. With `vectors=False` it stops once keyword search works.
        `every` is how often `watch` and `serve` sync it: seconds, a timedelta, a text such as "15m", or "off".
        `weight` multiplies its passages' scores, and is 1 unless set.
        `link` is the web address at which readers open a folder's files, or "off".
        `dask` is the address of a cluster's scheduler.
        """
        from openbook._owner import adding

        asked = adding.addition(
            self._wiring,
            source,
            name=name,
            allow=allow,
            metadata=metadata,
            exclude=exclude,
            include=include,
            every=every,
            weight=weight,
            link=link,
        )
        if dry_run:
            from openbook._owner.estimating import estimate

            return estimate(self._wiring, asked, progress)
        return self._added(asked, vectors=vectors, dask=dask, progress=progress)

    def allow(self, path: FilePath | None = None, names: Allow | None = None, *, clear: bool = False) -> Allowed:
        """Restrict a document, or all under a folder, now and later. Its source's list must hold too.

        With no `names` it only reads the rules. `clear` removes one, or releases what is held.
        """
        from openbook._owner import allowing

        return allowing.allow(self._wiring, self._who, path, names, clear=clear)

    def audit(
        self,
        *,
        who: str | None = None,
        document: str | None = None,
        action: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> Audit:
        """Who searched, asked, opened or changed what. `document` may be a folder.

        `limit` keeps the latest so many, once the latest `offset` are passed over.
        """
        from openbook._owner import auditing

        return auditing.read(
            self._wiring,
            who=who,
            document=document,
            action=action,
            since=since,
            until=until,
            limit=limit,
            offset=offset,
        )

    def sync(
        self,
        name: str | None = None,
        *,
        force: bool = False,
        vectors: bool = True,
        dask: str | None = None,
        progress: OnProgress | None = None,
    ) -> SyncReport:
        """Take in edits, deletions and permission changes, and re-index after a change of settings.

        A source or a large folder that is suddenly empty counts as failed, unless `force` accepts it.
        """
        from openbook._owner import adding, site

        rows = adding.to_sync(self._wiring, name)
        with site.job(self._wiring, vectors=vectors, dask=dask, progress=progress, who=self._who) as job:
            for row in rows:
                adding.sync_one(self._wiring, job, row, force=force)
            return job.finish()

    def watch(
        self,
        name: str | None = None,
        *,
        every: float = 300,
        vectors: bool = True,
        stop: threading.Event | None = None,
        progress: OnProgress | None = None,
    ) -> Generator[SyncReport, None, None]:
        """Sync now, and again whenever a file changes, yielding each report that has news. It runs until `stop` is set.

        Services and network drives can't notify, so each source is also synced by its schedule, or else `every` so
        many seconds.
        """
        from openbook._owner.watching import Watch

        if not every >= 1:
            raise UsageError(f"Sources can be polled at most once a second, not every {every}.", code="bad_argument")
        until = stop or threading.Event()
        return Watch(self._wiring, name, every=every, vectors=vectors, stop=until, progress=progress).reports()

    def remove(self, name: FilePath, *, erase: bool = False) -> SyncReport:
        """Remove a source or a document. `erase` also destroys its history and every stored copy of its text."""
        from openbook._owner import erasing

        return erasing.remove(self._wiring, self._who, name, erase=erase)

    def prune(self, before: Time) -> int:
        """Delete the versions that had been replaced or removed by then, and count them."""
        from openbook._catalog import removal

        moment = moment_of(before)
        with self._wiring.store.writing() as db:
            audit.note(db, self._who, "prune", detail=f"before {iso_time(moment)}")
            return removal.prune(db, moment)

    def copies(self, document: str, ruling: Literal["current", "separate", "auto"]) -> None:
        """Overrule how copies are judged: make this one current, say that it is no copy, or leave it to openbook."""
        from openbook._catalog import copies

        if ruling not in ("current", "separate", "auto"):
            raise UsageError(f"A ruling is current, separate or auto, not {ruling!r:.40}.", code="bad_argument")
        with self._wiring.store.writing() as db:
            copies.rule(db, document, None if ruling == "auto" else ruling)
            audit.note(db, self._who, "copies", [document], ruling)

    def correct(
        self,
        question: str,
        answer: str,
        *,
        allow: Allow | None = None,
        overrules: Sequence[str] | None = None,
        expect: str | None = None,
    ) -> Correction:
        """Store an answer that wins for this question and most rewordings. A book with restrictions needs `allow`.

        It is flagged when a page that it `overrules` changes: by default, one that answers the question now.
        It is a golden question too, and `expect` holds the words of the answer that `eval` is to look for.
        """
        from openbook._owner.correcting import correct

        return correct(self._wiring, self._who, question, answer, allow=allow, overrules=overrules, expect=expect)

    @property
    def corrections(self) -> Corrections:
        """`book.corrections.list()`, `.edit(...)`, `.confirm(...)` and `.remove(...)`."""
        from openbook._owner.correcting import Corrections

        return Corrections(self._wiring, self._who)

    def status(self, *, verify: bool = False) -> Status:
        """Sources, failures, size and health. `verify` reads the whole book in search of damage."""
        from openbook._owner import status

        return status.status(self._wiring, verify=verify)

    def config(self, key: str | None = None, value: Any = _NOT_GIVEN) -> dict[str, Any]:
        """All settings, or just `key`, after setting it to `value` if one is given. None restores its default."""
        from openbook._owner import configuring

        key = None if key is None else known_key(key)  # First, so that a slip makes no book.
        if key is not None and value is not _NOT_GIVEN:
            configuring.change(self._wiring, {key: value})
        settings = self._wiring.settings().as_mapping()
        return settings if key is None else {key: settings[key]}

    def models(self, *, fetch: bool = False, export: FilePath | None = None) -> tuple[Model, ...]:
        """The models in use. `fetch` downloads them now; `export` also copies them to a folder."""
        from openbook._owner import configuring

        return configuring.models(self._wiring, fetch=fetch, export=export)

    def check(self, answer: str, context: str, *, question: str | None = None) -> Verdict:
        """Which sentences of any answer the context supports. It reads nothing from the book."""
        from openbook._answer.checking.checker import check

        asked = question and storable(question)
        return check(storable(answer), storable(context), question=asked, entailment=self._wiring.entailment())

    def eval(
        self,
        questions: Questions,
        *,
        names: Iterable[str] | None = None,
        where: Filter = None,
        at: Time | None = None,
        generation: bool = True,
        judge: LLM | str | None = None,
        baseline: FilePath | Evaluation | Mapping[str, Any] | None = None,
        minimum: Mapping[str, float] | None = None,
        save: FilePath | None = None,
        ragas: FilePath | None = None,
        trec: FilePath | None = None,
        html: FilePath | None = None,
        progress: OnProgress | None = None,
    ) -> Evaluation:
        """Score a golden set, given as a file or as a list of records. With `names`, it asks as that view does.

        `baseline` is an earlier run to compare with, and `minimum` maps metrics to their floors. The result's
        `gate.passed` is the verdict. `save`, `ragas` and `html` are files to write; `trec` is a folder.
        """
        from openbook._evaluate.eval.evaluation import evaluate

        self._audit("eval")
        return evaluate(
            self._wiring,
            self._scope_of(names, where, at),
            questions,
            generation=generation,
            judge=judge,
            baseline=baseline,
            minimum=minimum,
            save=save,
            ragas=ragas,
            trec=trec,
            html=html,
            progress=progress,
        )

    def tune(
        self,
        questions: Questions,
        *,
        tries: Mapping[str, Iterable[Any]] | None = None,
        apply: bool = False,
        names: Iterable[str] | None = None,
        where: Filter = None,
        at: Time | None = None,
        html: FilePath | None = None,
        progress: OnProgress | None = None,
    ) -> Tuning:
        """Look for better settings, on a scratch copy. The book changes only with `apply`, and only for a real gain.

        `tries` names the only settings to vary and their values, as in {"chunking.size": [128, 256]}.
        """
        from openbook._evaluate.tune.tuning import tune

        scope = self._scope_of(names, where, at)
        return tune(self._wiring, scope, questions, tries=tries, apply=apply, html=html, progress=progress)

    def questions(
        self,
        count: int = 50,
        *,
        output: FilePath | None = None,
        names: Iterable[str] | None = None,
        where: Filter = None,
        at: Time | None = None,
        progress: OnProgress | None = None,
    ) -> tuple[dict[str, Any], ...]:
        """Draft up to `count` model-labelled records of a golden set. `output` is a new .csv or .jsonl file."""
        from openbook._evaluate.questions.drafting import draft

        return draft(self._wiring, self._scope_of(names, where, at), count=count, output=output, progress=progress)

    def why(
        self,
        question: str,
        expect: str | None = None,
        *,
        source: str | None = None,
        names: Iterable[str] | None = None,
        where: Filter = None,
        at: Time | None = None,
        history: History = None,
    ) -> Diagnosis:
        """At which stage the expected text was lost, and what to change. `source` is the end of its document's id."""
        from openbook._evaluate.why.explaining import why

        scope = self._scope_of(names, where, at)
        self._audit("why")
        return why(self._wiring, scope, question, expect=expect, source=source, history=history)

    def report(
        self, *, since: Time | None = None, storage_price: float | None = None, html: FilePath | None = None
    ) -> Report:
        """Latency, tokens, cost and weak questions. `storage_price` is in US dollars for a GB and month."""
        from openbook._evaluate.report import reporting

        self._audit("report")
        return reporting.report(self._wiring, since=since, storage_price=storage_price, html=html)

    def trace(self, id: str | None = None) -> StoredTrace:
        """One question, stage by stage: the one with this id, or else the latest."""
        from openbook._evaluate.report import browsing

        found = browsing.trace(self._wiring, id)
        ranked = [one.document for stage in found.stages for one in stage.candidates]
        self._audit("trace", [one.document for one in found.nearest] + ranked, found.id)
        return found

    def traces(
        self,
        words: str | None = None,
        *,
        since: Time | None = None,
        outcome: Outcome | None = None,
        verdict: Vote | None = None,
        who: str | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> Traces:
        """The questions that were asked, newest first. Each holds all of `words`, in any case."""
        from openbook._evaluate.report.browsing import listing

        return listing(
            self._wiring,
            since=since,
            outcome=outcome,
            verdict=verdict,
            who=who,
            words=words,
            limit=limit,
            offset=offset,
        )

    @property
    def key(self) -> Keys:
        """API keys: `book.key.add(...)`, `book.key.list()` and `book.key.remove(...)`."""
        from openbook._owner.keys import Keys

        return Keys(self._wiring.store, self._who)

    @property
    def synonyms(self) -> Synonyms:
        """Words that mean the same in this book: `book.synonyms.add(...)`, `.list()`, `.remove(...)`, `.suggest()`."""
        from openbook._owner.synonyms import Synonyms

        return Synonyms(self._wiring, self._who)

    def backup(self, file: FilePath, *, force: bool = False) -> None:
        """Write a consistent copy to one file, while the book stays in use."""
        from openbook._owner import backups

        backups.backup(self._wiring, self._who, Path(file), overwrite=force)

    def restore(self, file: FilePath, *, force: bool = False) -> SyncReport:
        """Fill this book from a backup, without embedding again. Only `force` replaces a book that holds anything.

        What that book had restricted, erased or revoked stays so, and the report's warnings say how much.
        """
        from openbook._owner import backups

        return backups.restore(self._wiring, self._who, Path(file), overwrite=force)

    def _added(
        self, asked: Addition, *, vectors: bool = True, dask: str | None = None, progress: OnProgress | None
    ) -> SyncReport:
        from openbook._owner import adding, site

        with site.job(self._wiring, vectors=vectors, dask=dask, progress=progress, who=self._who, action="add") as job:
            adding.add(self._wiring, job, asked)
            return job.finish()

    def _add_for_a_question(self, sources: Sequence[str], progress: OnProgress | None) -> SyncReport:
        """Nobody means to share what they only ask about."""
        from openbook._owner import adding

        return self._added(adding.addition(self._wiring, sources, for_a_question=True), progress=progress)

    def _scope_of(self, names: Iterable[str] | None, where: Filter, at: Time | None) -> Scope:
        return (self if names is None else self.view(names))._scope(where, at)
