"""Store traces and the audit log's reads from another thread, so that neither holds up a question or fails one."""

import logging
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any, NamedTuple

from openbook import _forking
from openbook._catalog import audit, facts, reading, traces
from openbook._catalog.store import Store
from openbook._catalog.traces import TraceRow
from openbook._errors import OpenbookError
from openbook._scope import THE_OWNER, Scope
from openbook._trace import Stage, Trace
from openbook._types import Answer, Message, SearchResult

_LINGER_SECONDS = 0.25  # Traces that come close together share one transaction.
_PATIENCE_SECONDS = 2.0  # For the turn to write. A trace is not worth keeping a process alive for longer.
_AUDIT_PATIENCE_SECONDS = 30.0  # The record of who saw what is.
_WAITING = 1000
_WAITING_EVENTS = 100_000
_CANDIDATES = 30  # Of each stage. `eval` and `why` read live traces, which hold them all.
_TURNS = 20  # Of a history. The first of them links to those before it.
_NOT_STORED = "(not stored)"

logger = logging.getLogger("openbook")


class Finished(NamedTuple):
    trace: Trace
    scope: Scope
    result: SearchResult | Answer
    seconds: float
    who: str = THE_OWNER


class Recorder:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._start_empty()
        _forking.in_child(self, Recorder._start_empty)

    def _start_empty(self) -> None:
        """What waits is the parent's to store, and its timer and locks don't survive a fork."""
        self._waiting: deque[Finished] = deque(maxlen=_WAITING)
        self._events: deque[audit.Entry] = deque(maxlen=_WAITING_EVENTS)
        self._writing = threading.Lock()
        self._scheduling = threading.Lock()
        self._timer: threading.Timer | None = None

    def record(self, finished: Finished) -> None:
        self._waiting.append(finished)
        self._schedule()

    def note(self, event: audit.Entry) -> None:
        self._events.append(event)
        self._schedule()

    def _schedule(self) -> None:
        with self._scheduling:
            if self._timer is None:
                # Not a daemon, so a script that never closes its book still stores its last trace.
                timer = threading.Timer(_LINGER_SECONDS, self.flush)
                timer.daemon = False
                with suppress(RuntimeError):  # No thread is to be had. The trace goes with the next, or on closing.
                    timer.start()
                    self._timer = timer

    def flush(self) -> None:
        with self._scheduling:
            if self._timer:
                self._timer.cancel()
            self._timer = None
        with self._writing:
            batch = [self._waiting.popleft() for _ in range(len(self._waiting))]
            events = [self._events.popleft() for _ in range(len(self._events))]
            if batch or events:
                self._write(batch, events)

    def _write(self, batch: list[Finished], events: list[audit.Entry]) -> None:
        try:
            rows = [row_of(finished) for finished in batch]
            with self._store.reading() as db:
                settings = facts.settings(db)
            events = events if settings.audit_keep else []
            if not (rows or events):
                return
            with self._store.writing(patience=_AUDIT_PATIENCE_SECONDS if events else _PATIENCE_SECONDS) as db:
                audit.insert(db, events, keep=settings.audit_keep)
                # A document may have been erased since the question was asked.
                erased = reading.unknown_documents(db, {name for row in rows for name in row.body["documents"]})
                kept = [row for row in rows if erased.isdisjoint(row.body["documents"])]
                traces.insert(db, kept, keep=facts.settings(db).traces_keep)
        except Exception as error:  # Whatever it is, it must not reach whoever closes the book.
            code = error.code if isinstance(error, OpenbookError) else None
            if code == "busy":
                self._waiting.extend(batch)  # They go with the next.
            if events and code != "read_only":
                self._events.extendleft(reversed(events))
                logger.warning("%d events are not in the audit log yet: %s", len(events), error)
            logger.info("%d traces were not stored: %s", len(batch), error)


def row_of(finished: Finished) -> TraceRow:
    trace, scope, result, seconds, who = finished
    answer = result if isinstance(result, Answer) else None
    touched = {candidate.document for stage in trace.stages for candidate in stage.candidates}
    shown = (*result.citations, *result.nearest) if isinstance(result, Answer) else result.hits
    touched |= {found.document for found in shown}
    body = {
        "kind": "ask" if answer else "search",
        "question": trace.question,
        "names": None if scope.names is None else sorted(scope.names),
        "who": who,
        "seconds": seconds,
        "error": trace.error,
        "earlier": _marks(trace.history)[-_TURNS:],
        "answer": answer and answer.text,
        "refusal": answer and answer.refusal,
        "confidence": answer.confidence if answer and not _is_small_talk(answer) else None,
        # Offsets and no quotes, so that pruning a version leaves none of its text here.
        "nearest": [(one.document, one.version, one.start, one.end) for one in answer.nearest] if answer else [],
        "warnings": [asdict(warning) for warning in result.warnings],
        "documents": sorted(touched),
        "stages": [_stage(stage) for stage in trace.stages],
    }
    if trace.has_untraced_sources:  # No erasure would find what it says of them.
        body |= {"answer": answer and _NOT_STORED, "warnings": []}
        body["stages"] = [_stage(stage) | {"details": {}} for stage in trace.stages]
    return TraceRow(trace.id, int(trace.started * 1e6), None, None, body)


def _marks(history: Sequence[Message]) -> list[list[int | None]]:
    """Each earlier turn's number, and marks of its question and answer. Their words would outlive an erasure."""
    turns: list[list[int | None]] = []
    for message in history:
        if message["role"] == "user":
            turns.append([len(turns) + 1, traces.question_mark(message["content"]), None])
        elif message["role"] == "assistant" and turns:
            turns[-1][-1] = traces.answer_mark(message["content"])
    return turns


def _is_small_talk(answer: Answer) -> bool:
    """Such a reply rests on no document, so its confidence measures nothing."""
    return not (answer.refusal or answer.citations) and all(sentence.supported for sentence in answer.sentences)


def _stage(stage: Stage) -> dict[str, Any]:
    candidates = [(*candidate[:-1], round(candidate.score, 4)) for candidate in stage.candidates[:_CANDIDATES]]
    details = dict(stage.details)
    if "prompt" in details:
        # Earlier turns may quote documents that this question never touched, where no erasure would look.
        system, *earlier, asked = details["prompt"]
        details["prompt"] = [system, *({**turn, "content": _NOT_STORED} for turn in earlier), asked]
    return vars(stage) | {"candidates": candidates, "details": details}
