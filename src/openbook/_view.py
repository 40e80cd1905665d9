"""What anyone may do with a book, within what they may see."""

import builtins
import difflib
import threading
import time
from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from openbook import _cancelling, _limits
from openbook._answer.steps.record import STAGE, steps_of
from openbook._catalog import audit, corrections, reading, staleness, traces, tree
from openbook._errors import OpenbookError, UsageError
from openbook._question.validation import checked_count, checked_history, checked_question
from openbook._recorder import Finished
from openbook._scope import EVERYONE, THE_OWNER, Scope, Time, conditions_of, moment_of, storable
from openbook._settings import Settings
from openbook._tables.results import ListedTable, QueryResult, TableListing
from openbook._trace import Trace, code_of
from openbook._types import (
    Answer,
    Image,
    Listing,
    Message,
    Mode,
    Problem,
    SearchResult,
    Sentence,
    Step,
    StoredDocument,
    Tree,
    Where,
)
from openbook._wiring import Wiring

if TYPE_CHECKING:
    from openbook._search.searcher import Searcher
    from openbook._tables.tables import Tables

Event = SearchResult | Step | Sentence | Answer
History = Sequence[Message] | None
Filter = Where | Sequence[Where] | None
Result = TypeVar("Result", SearchResult, Answer)
Found = TypeVar("Found")
Outcome = Literal["searched", "answered", "refused", "failed"]

_READ = (STAGE, "query", "context")  # The stages whose documents the asker or an LLM gets to see.


@dataclass(frozen=True, kw_only=True)
class Manner:
    """How a server has a view behave.

    `k` and `mode` bind the searches behind an answer. `observe` is told of each finished question. `present` gets
    each search result, answer and shown document, and returns what the asker is to see of it.
    """

    k: int | None = None
    mode: Mode = "hybrid"
    observe: Callable[[Trace, SearchResult | Answer, Outcome], None] = lambda *_: None
    present: Callable[[Any], Any] = lambda result: result


class View:
    """A book as certain names see it. Get one from `Book.view`.

    `where` filters by metadata, and `at` reads the book as it stood then, under today's permissions.
    `history` holds the conversation's earlier turns, as {"role", "content"}.
    """

    def __init__(self, wiring: Wiring, names: frozenset[str] | None, who: str = THE_OWNER) -> None:
        self._wiring = wiring
        self._names = names
        self._who = who
        self._manner = Manner()

    def search(
        self,
        query: str,
        *,
        k: int = 10,
        mode: Mode = "hybrid",
        rerank: bool = True,
        where: Filter = None,
        at: Time | None = None,
        history: History = None,
    ) -> SearchResult:
        """The k best chunks."""
        from openbook._models.cores import without_queueing

        trace, scope = Trace(question=checked_question(query), history=checked_history(history)), self._scope(where, at)
        checked_count("k", k, 1, _limits.HITS)
        if mode not in ("hybrid", "keyword", "vector"):
            raise UsageError(f"mode is hybrid, keyword or vector, not {mode!r:.40}.", code="bad_argument")
        settings = self._wiring.settings()
        searcher = replace(self._wiring.searcher(settings, scope), mode=mode)
        with without_queueing(), self._failure_recorded(SearchResult(hits=()), trace, scope, settings):
            result = searcher.search(trace.question, k=k, rerank=rerank, history=trace.history, trace=trace)
            if mode == "hybrid" and rerank:  # The other searches are meant to be quick.
                result = replace(result, warnings=(*self._corrected(searcher, settings, trace), *result.warnings))
        self._audit("search", (hit.document for hit in result.hits), trace.id)
        return self._recorded(result, trace, scope, settings)

    def ask(self, question: str, *, where: Filter = None, at: Time | None = None, history: History = None) -> Answer:
        """A cited answer, or a refusal."""
        *_, answer = self.stream(question, where=where, at=at, history=history)
        assert isinstance(answer, Answer)
        return answer

    def stream(
        self,
        question: str,
        *,
        where: Filter = None,
        at: Time | None = None,
        history: History = None,
        steps: bool = False,
    ) -> Generator[Event, None, None]:
        """The hits, then each sentence once it is checked, then the whole answer. Close it to stop the work.

        With `steps`, each `Step` comes too, once it is taken.
        """
        trace = Trace(question=checked_question(question), history=checked_history(history))
        return self._events(trace, self._scope(where, at), trace.history, self._wiring.settings(), steps)

    def prompt(
        self, question: str, *, where: Filter = None, at: Time | None = None, history: History = None
    ) -> builtins.list[Message]:
        """Exactly what an LLM would be sent, without calling one. Empty when the question is refused before that."""
        trace, settings = Trace(question=checked_question(question)), self._wiring.settings()
        searcher = self._searcher(settings, self._scope(where, at))
        answerer = self._wiring.answerer(settings)
        messages = answerer.prompt(trace.question, searcher=searcher, history=checked_history(history), trace=trace)
        self._audit(
            "prompt",
            (candidate.document for stage in trace.stages if stage.name == "context" for candidate in stage.candidates),
        )
        return messages

    def list(
        self, *, where: Filter = None, at: Time | None = None, limit: int | None = None, offset: int = 0
    ) -> Listing:
        """The documents, in the order of their ids."""
        scope = self._scope(where, at)
        limit = None if limit is None else checked_count("limit", limit, 0)
        with self._wiring.store.reading() as db:
            listing = reading.listing(db, scope, limit, checked_count("offset", offset, 0))
        if listing.documents:
            self._audit("list", (one.document for one in listing.documents))
        return listing

    def tree(self, folder: str = "", *, search: str = "", limit: int = 100, offset: int = 0) -> Tree:
        """One page of a folder's children; or, with `search`, of all under it whose name or title has those words."""
        if len(search) > _limits.NAME_CHARACTERS:
            raise UsageError(f"Search for at most {_limits.NAME_CHARACTERS} characters of a name.", code="bad_argument")
        path = folder and storable(folder).removesuffix("/") + "/"
        page = checked_count("limit", limit, 0, _limits.LISTED), checked_count("offset", offset, 0)
        with self._wiring.store.reading() as db:
            if search.strip():
                found = tree.matches(db, self._scope(), path, search, *page)
            else:
                found = tree.children(db, self._scope(), path, *page)
        if found.documents:
            self._audit("list", (one.document for one in found.documents))
        return found

    def show(
        self,
        document: str,
        version: int | None = None,
        *,
        diff: int | None = None,
        where: Filter = None,
        at: Time | None = None,
    ) -> StoredDocument:
        """One document as it was read and cut. `diff` names another version to compare it with."""
        scope = self._scope(where, at)
        with self._wiring.store.reading() as db:
            shown = reading.stored_document(db, scope, document, version)
            other = None if diff is None else reading.stored_document(db, scope, document, diff)
        self._audit("show", [shown.document], " and ".join(f"version {one.version}" for one in (shown, other) if one))
        shown = self._presented(shown)
        if other is None:
            return shown
        old, new = (f"{one.text.rstrip()}\n".splitlines(keepends=True) for one in (other, shown))
        lines = difflib.unified_diff(old, new, f"version {diff}", f"version {shown.version}")
        return replace(shown, diff="".join(lines))

    def figure(
        self, document: str, number: int, version: int | None = None, *, where: Filter = None, at: Time | None = None
    ) -> Image:
        """The picture of one of the `figures` that `show` lists, which count from 1."""
        with self._wiring.store.reading() as db:
            wanted = checked_count("number", number, 1, _limits.LISTED)
            image = reading.figure_image(db, self._scope(where, at), document, version, wanted)
        self._audit("show", [document], f"figure {number}")
        return image

    def tables(self, *, where: Filter = None, at: Time | None = None) -> TableListing:
        """The tables that `query` can read: those inside documents, and records with metadata."""
        with self._tables(self._scope(where, at)) as tables:
            found = tables.all()
        if found:
            self._audit("tables", (table.document for table in found))
        return TableListing(tables=tuple(map(ListedTable.of, found)))

    def query(self, sql: str, *, where: Filter = None, at: Time | None = None) -> QueryResult:
        """Run one SELECT over those tables, in DuckDB's dialect. Names go in double quotes."""
        with self._tables(scope := self._scope(where, at)) as tables:
            try:
                result = tables.query(sql)
            finally:
                self._audit("query", tables.queried)  # An error can quote a cell too.
        return replace(result, warnings=(*result.warnings, *self._stale(set(tables.queried), scope)))

    def feedback(self, trace: str, verdict: Literal["up", "down"], comment: str | None = None) -> None:
        """Attach a verdict to a question's trace. Only its asker can. A repeated vote keeps its comment."""
        if verdict not in ("up", "down"):
            raise UsageError(f"A verdict is up or down, not {verdict!r:.40}.", code="bad_argument")
        if comment and len(comment) > _limits.QUESTION_CHARACTERS:
            raise UsageError(f"A comment holds at most {_limits.QUESTION_CHARACTERS:,} characters.", code="too_large")
        self._wiring.recorder.flush()
        with self._wiring.store.writing() as db:
            found = traces.get(db, storable(trace))
            if not found or not self._asked(found.body):
                raise OpenbookError(
                    f"There is no trace {trace!r:.80} of yours. It may have aged out.", code="not_found"
                )
            traces.set_verdict(db, found.id, verdict, comment and storable(comment))

    async def asearch(
        self,
        query: str,
        *,
        k: int = 10,
        mode: Mode = "hybrid",
        rerank: bool = True,
        where: Filter = None,
        at: Time | None = None,
        history: History = None,
    ) -> SearchResult:
        """`search`, in a thread."""
        import asyncio

        return await asyncio.to_thread(
            self.search, query, k=k, mode=mode, rerank=rerank, where=where, at=at, history=history
        )

    async def aask(
        self, question: str, *, where: Filter = None, at: Time | None = None, history: History = None
    ) -> Answer:
        """`ask`, in a thread. Cancelling it stops the work."""
        answer = [event async for event in self.astream(question, where=where, at=at, history=history)][-1]
        assert isinstance(answer, Answer)
        return answer

    async def astream(
        self,
        question: str,
        *,
        where: Filter = None,
        at: Time | None = None,
        history: History = None,
        steps: bool = False,
    ) -> AsyncGenerator[Event, None]:
        """`stream`, in a thread. Cancelling or closing it stops the work."""
        import asyncio
        from concurrent.futures import ThreadPoolExecutor
        from contextvars import copy_context

        events = await asyncio.to_thread(self.stream, question, where=where, at=at, history=history, steps=steps)
        thread, context = ThreadPoolExecutor(1), copy_context()  # One thread, so closing waits for the running step.
        context.run(_cancelling.gone.set, gone := threading.Event())
        try:
            while event := await asyncio.wrap_future(thread.submit(context.run, lambda: next(events, None))):
                yield event
        finally:
            gone.set()
            thread.submit(context.run, events.close)
            thread.shutdown(wait=False)

    def _corrected(self, searcher: "Searcher", settings: Settings, trace: Trace) -> Sequence[Problem]:
        """An agent that only searches would otherwise answer from the page that was overruled."""
        with self._wiring.store.reading() as db:
            if not corrections.every(db, searcher.scope):
                return ()
        from openbook._answer.correcting.corrector import pointers

        return pointers(searcher, self._wiring.matcher(settings), trace)

    def _scope(self, where: Filter = None, at: Time | None = None) -> Scope:
        return Scope(names=self._names, conditions=conditions_of(where), at=None if at is None else moment_of(at))

    def _asked(self, trace: Mapping[str, Any]) -> bool:
        """A trace of format 1 has only its asker's names."""
        same_names = self._names is None or trace["names"] == sorted(self._names)
        return bool(same_names and trace.get("who", self._who) == self._who)

    def _audit(self, action: str, documents: Iterable[str] = (), detail: str = "") -> None:
        if self._names is not None and self._who == THE_OWNER:  # Its names are all that is known of the asker.
            detail = f"{detail} as {', '.join(sorted(self._names - {EVERYONE})) or EVERYONE}".lstrip()
        self._wiring.recorder.note(audit.entry(self._who, action, documents, detail))

    @contextmanager
    def _tables(self, scope: Scope) -> Iterator["Tables"]:
        from openbook._tables.tables import Tables

        with self._wiring.store.reading() as db:
            yield Tables(db, scope, self._wiring.tables())

    def _searcher(self, settings: Settings, scope: Scope) -> "Searcher":
        searcher = self._wiring.searcher(settings, scope, for_answers=True)
        return replace(searcher, k=self._manner.k, mode=self._manner.mode)

    def _events(
        self, trace: Trace, scope: Scope, history: Sequence[Message], settings: Settings, with_steps: bool
    ) -> Generator[Event, None, None]:
        from openbook._answer.correcting import overruling

        searcher = self._searcher(settings, scope)
        events: Any = self._wiring.answerer(settings).stream(
            trace.question, searcher=searcher, history=history, trace=trace
        )
        seen, told = builtins.list[str](), 0

        def touched() -> Iterator[str]:
            yield from seen
            yield from (one.document for stage in trace.stages if stage.name in _READ for one in stage.candidates)

        with (
            ExitStack() as unanswered,
            closing(events),
            self._failure_recorded(Answer(text=""), trace, scope, settings),
        ):
            unanswered.callback(self._audit, "ask", touched(), trace.id)  # Whoever hangs up has still seen some.
            for event in events:
                if isinstance(event, SearchResult):
                    seen += [hit.document for hit in event.hits]
                    yield self._shown(event, trace)
                for step in steps_of(trace)[told:] if with_steps else ():  # Some were taken inside a snapshot.
                    told += 1
                    yield step
                if isinstance(event, Answer):
                    overruled = overruling.warnings(event, searcher, trace)
                    seen[:0] = [one.document for one in event.citations + event.nearest]
                    seen += [one.document for one in overruled if one.document]
                    unanswered.close()
                    yield self._recorded(replace(event, warnings=(*overruled, *event.warnings)), trace, scope, settings)
                elif isinstance(event, Sentence):
                    yield event

    @contextmanager
    def _failure_recorded(self, blank: Result, trace: Trace, scope: Scope, settings: Settings) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # Not the message: a service's own words may quote the prompt, where no erasure would look.
            trace.error = code_of(error)
            failure = Problem(code=trace.error, message=f"The question ended in the error {trace.error}.")
            self._recorded(replace(blank, warnings=(failure,)), trace, scope, settings, failed=True)
            raise

    def _recorded(
        self, result: Result, trace: Trace, scope: Scope, settings: Settings, *, failed: bool = False
    ) -> Result:
        documents: set[str] = _documents_in(result)
        if documents:
            result = replace(result, warnings=(*result.warnings, *self._stale(documents, scope)))
        self._manner.observe(trace, result, "failed" if failed else _outcome(result))
        if settings.traces_keep:
            self._wiring.recorder.record(Finished(trace, scope, result, time.time() - trace.started, self._who))
        return self._shown(result, trace)

    def _stale(self, documents: set[str], scope: Scope) -> builtins.list[Problem]:
        if scope.at is not None:  # The past can't be out of date.
            return []
        return staleness.warnings(self._wiring.store, documents)

    def _shown(self, result: Result, trace: Trace) -> Result:
        return self._presented(replace(result, trace=trace.id))

    def _presented(self, found: Found) -> Found:
        return cast(Found, self._manner.present(found))


def _documents_in(result: SearchResult | Answer) -> set[str]:
    if isinstance(result, SearchResult):
        return {hit.document for hit in result.hits}
    return {one.document for one in (*result.citations, *result.nearest)}


def _outcome(result: SearchResult | Answer) -> Outcome:
    if isinstance(result, SearchResult):
        return "searched"
    return "refused" if result.refusal else "answered"
