"""One user's conversations: asked through their view, and kept in the book.

A question is stored before it is answered, so one that fails or is stopped is still there after a reload. Its history
comes from the stored turns that the user may read today, so no hidden text reaches a later question.
"""

import json
import re
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from openbook import _limits
from openbook._answer.steps.record import STAGE, steps_of
from openbook._backstage import Backstage
from openbook._catalog import conversations, reading, traces
from openbook._catalog.conversations import Source, TurnRow
from openbook._catalog.store import Transaction
from openbook._errors import OpenbookError, UsageError
from openbook._question.validation import checked_count, checked_history, checked_question
from openbook._scope import iso_time, moment_of, storable, time_now
from openbook._trace import Trace
from openbook._types import Answer, Message, Problem
from openbook._view import Event, View

_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_TURNS_SENT = 10  # A follow-up leans on the last few.
_TURN_CHARACTERS = _limits.HISTORY_CHARACTERS // (4 * _TURNS_SENT)
_PATIENCE_SECONDS = 5.0  # For the turn to write. An answer is worth more than its copy.


@dataclass(frozen=True, kw_only=True, slots=True)
class KeptTurn:
    """A `hidden` turn has only its number and time. Another has no `answer` if it failed, was stopped or was not kept.

    `answer` and `steps` are as `ask` gave them. `outdated` says that a version behind them has ended since.
    """

    turn: int
    asked: str
    hidden: bool = False
    question: str | None = None
    where: Any = None
    at: str | None = None
    answer: Mapping[str, Any] | None = None
    steps: Sequence[Mapping[str, Any]] = ()
    outdated: bool = False
    verdict: str | None = None
    comment: str | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Conversation:
    """`title` is None when every turn is hidden."""

    id: str
    title: str | None
    turns: tuple[KeptTurn, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class ListedConversation:
    id: str
    title: str | None
    changed: str


@dataclass(frozen=True, kw_only=True, slots=True)
class ConversationListing:
    conversations: tuple[ListedConversation, ...]
    total: int


class Conversations:
    """An id is the user's own choice, and means nothing to any other user."""

    def __init__(self, view: View, user: str) -> None:
        self._view, self._user = Backstage(view), user
        self._store, self._scope = self._view.store, self._view.scope()

    def list(self, search: str = "", *, limit: int = 50, offset: int = 0) -> ConversationListing:
        """The latest first. `search` finds words in titles, questions and answers."""
        end = checked_count("offset", offset, 0) + checked_count("limit", limit, 0, _limits.LISTED)
        with self._store.reading() as db:
            found = conversations.latest(db, self._scope, self._user, _short("A search", search))
            listed = tuple(
                ListedConversation(id=name, title=self._title(db, one), changed=iso_time(changed))
                for one, name, changed in found[offset:end]
            )
        return ConversationListing(conversations=listed, total=len(found))

    def show(self, id: str) -> Conversation:
        with self._store.reading() as db:
            found = self._found(db, id)
            title, rows = self._title(db, found), conversations.turns(db, self._scope, found)
            sources = conversations.sources_of(db, [row.id for row in rows if row.readable])
        if shown := [one.document for one in sources if one.shown]:
            self._view.audit("show", shown, "in a conversation")
        return Conversation(id=id, title=title, turns=tuple(map(_kept, rows)))

    def rename(self, id: str, title: str) -> None:
        if not (title := _short("A title", title)):
            raise UsageError("The title is empty. Give it some words.", code="bad_argument")
        with self._store.writing() as db:
            conversations.rename(db, self._found(db, id), title)

    def delete(self, id: str) -> None:
        """Its questions' traces stay."""
        with self._store.writing() as db:
            conversations.delete(db, [self._found(db, id)], time_now())

    def vote(self, trace: str, verdict: Literal["up", "down"], comment: str | None = None) -> None:
        """As `View.feedback`, and kept with the turn that has this trace, if there is one.

        Such a turn proves who asked, even if their groups have changed since.
        """
        trace, comment = storable(trace), comment and storable(comment)
        self._view.wiring.recorder.flush()
        with self._store.writing() as db:
            is_a_turn = conversations.set_verdict(db, self._user, trace, verdict, comment)
            if is_a_turn and (found := traces.get(db, trace)):
                traces.set_verdict(db, found.id, verdict, comment)
                return
        self._view.view.feedback(trace, verdict, comment)

    def stream(
        self,
        question: str,
        *,
        id: str,
        turn: int | None = None,
        where: Any = None,
        at: str | None = None,
        history: Sequence[Message] | None = None,
        steps: bool = False,
    ) -> Generator[Event, None, None]:
        """As `View.stream`, in a conversation, which a new `id` begins.

        `turn` is the question's place, by default the last. The turns before it are its history, and then `history`.
        """
        trace, more = Trace(question=checked_question(question)), checked_history(history)
        scope, body = self._view.scope(where, at), {"where": where, "at": at}
        if not _ID.fullmatch(id):
            raise UsageError("A conversation's id is 1 to 64 letters, digits, - and _.", code="bad_argument")
        if not _fits(body):
            raise UsageError("This filter is too long to keep in a conversation. Shorten it.", code="too_large")
        with self._store.reading() as db:
            found = conversations.find(db, self._user, id)
            rows = conversations.turns(db, self._scope, found) if found else []
            place = 1 + max((row.place for row in rows), default=0) if turn is None else checked_count("turn", turn, 1)
            earlier = [row for row in rows if row.place < place and row.body and "answered" in row.body][-_TURNS_SENT:]
            inherited = conversations.sources_of(db, [row.id for row in earlier])
        if sum((row.place, row.question) != (place, trace.question) for row in rows) >= _limits.TURNS:
            message = f"A conversation holds at most {_limits.TURNS} questions. Start a new one."
            raise UsageError(message, code="too_large")
        begun = None
        with suppress(OpenbookError), self._store.writing(patience=_PATIENCE_SECONDS) as db:
            begun = self._begin(db, id, place, trace, body)
        trace.history = (*_history(earlier), *more)
        with closing(self._view.stream(trace, scope, steps=steps)) as events:
            while not isinstance(event := next(events), Answer):
                yield event
        whole = body | {"answered": True, "answer": asdict(event), "steps": [asdict(step) for step in steps_of(trace)]}
        sources = _sources(trace, event, inherited)
        try:
            with self._store.writing(patience=_PATIENCE_SECONDS) as db:
                begun = begun or self._begin(db, id, place, trace, body)
                # No erasure would find what rests on untraced records, or on a document that was erased meanwhile.
                erased = reading.unknown_documents(db, {one.document for one in sources})
                if is_kept := _fits(whole) and not (erased or trace.has_untraced_sources):
                    conversations.finish_turn(db, begun, trace.id, event.text, whole, sources)
                else:
                    conversations.finish_turn(db, begun, trace.id, "", body | {"answered": True}, ())
            warnings = () if is_kept else (_ANSWER_NOT_KEPT,)
        except OpenbookError as error:
            message = f"This turn was not saved, since the book can't be written now ({error.code}). A reload loses it."
            warnings = (Problem(code="turn_not_kept", message=message),)
        yield replace(event, warnings=(*event.warnings, *warnings))

    def _begin(self, db: Transaction, id: str, place: int, trace: Trace, body: Mapping[str, Any]) -> int:
        asked = int(trace.started * 1e6)
        found = conversations.find(db, self._user, id)
        found = found or conversations.create(db, self._user, id, asked, keep=_limits.CONVERSATIONS)
        return conversations.begin_turn(db, found, place, trace.question, body, asked)

    def _found(self, db: Transaction, id: str) -> int:
        if found := conversations.find(db, self._user, storable(id)):
            return found
        message = "You have no such conversation. It may be deleted, or someone else's: only its own user can open one."
        raise OpenbookError(message, code="not_found")

    def _title(self, db: Transaction, conversation: int) -> str | None:
        title = " ".join((conversations.title_of(db, self._scope, conversation) or "").split())
        most = _limits.TITLE_CHARACTERS
        return f"{title[: most - 1]}…" if len(title) > most else title or None


_ANSWER_NOT_KEPT = Problem(
    code="answer_not_kept",
    message="The conversation keeps this question without its answer, which is too long or rests on too many records.",
)


def _sources(trace: Trace, answer: Answer, inherited: Iterable[Source]) -> list[Source]:
    """What the turn shows, and all else that an LLM could have put into it."""
    is_by_llm = any("prompt" in stage.details for stage in trace.stages)
    is_checked = bool(answer.citations) and all(sentence.supported for sentence in answer.sentences)
    told = "\n".join(f"{warning.document or ''} {warning.message}" for warning in answer.warnings)
    shown = {(one.document, one.version) for one in (*answer.citations, *answer.nearest)}
    read: set[tuple[str, int]] = set()
    for stage in trace.stages:
        touched = {(one.document, one.version) for one in stage.candidates}
        if stage.name == "context":
            read |= touched
        is_shown = stage.name == STAGE or (stage.name == "query" and (answer.queries or answer.refusal))
        shown |= touched if is_shown else {one for one in touched if _is_named(one[0], told)}
    if is_by_llm:
        read |= {one[:2] for one in inherited}
    # A sentence that no citation backs, a greeting's examples and a refusal's reason may come from anything read.
    shown |= set() if is_checked else read
    return [Source(*one, one in shown) for one in sorted(shown | read if is_by_llm else shown)]


def _is_named(document: str, text: str) -> bool:
    return document in text and bool(re.search(rf"(?<![\w/]){re.escape(document)}(?![\w/])", text))


def _history(rows: Iterable[TurnRow]) -> Generator[Message, None, None]:
    for row in rows:
        yield {"role": "user", "content": row.question or ""}
        if answer := row.body.get("answer"):
            yield {"role": "assistant", "content": answer["text"][:_TURN_CHARACTERS]}


def _kept(row: TurnRow) -> KeptTurn:
    if not row.readable:
        return KeptTurn(turn=row.place, asked=iso_time(row.asked), hidden=True)
    return KeptTurn(
        turn=row.place,
        asked=iso_time(row.asked),
        question=row.question,
        outdated=row.outdated and not (row.body["at"] and moment_of(row.body["at"]) < row.asked),
        verdict=row.verdict,
        comment=row.comment,
        **{key: held for key, held in row.body.items() if key != "answered"},
    )


def _short(what: str, text: str) -> str:
    if len(text) > _limits.TITLE_CHARACTERS:
        raise UsageError(f"{what} holds at most {_limits.TITLE_CHARACTERS} characters. Shorten it.", code="too_large")
    return " ".join(storable(text).split())


def _fits(body: Mapping[str, Any]) -> bool:
    return len(json.dumps(body)) <= _limits.TURN_BYTES
