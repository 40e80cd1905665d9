"""Find the corrections that a question asks for, and give them as its answer, word for word and with no LLM."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from openbook._answer.correcting.matching import Matcher
from openbook._answer.correcting.overruling import is_stale
from openbook._answer.correcting.signals import SURE
from openbook._answer.markers import answer_text
from openbook._answer.planning import side_not_found
from openbook._catalog import corrections
from openbook._catalog.corrections import GAP, Row
from openbook._question.question import Question
from openbook._scope import iso_time
from openbook._search.searcher import Searcher
from openbook._trace import Candidate, Trace
from openbook._types import Answer, Citation, Message, Problem, SearchResult, Sentence, Step

T = TypeVar("T")
Event = SearchResult | Step | Sentence | Answer

_UNREVIEWED = "A page that this correction overrules has changed since, and nobody has reviewed it yet."


class Found(NamedTuple):
    row: Row
    likelihood: float
    is_stale: bool


@dataclass(frozen=True, kw_only=True)
class Corrected:
    """`rest` holds the parts of the question that no correction answers, and `earlier` those that one does."""

    found: tuple[Found, ...]
    rest: tuple[Question, ...] = ()
    earlier: tuple[Question, ...] = ()

    def of_rest(self, ask: Callable[..., T], history: Sequence[Message]) -> T | None:
        """`ask` takes a question and its `history`."""
        if not self.rest:
            return None
        typed = " ".join([self.rest[0].typed, *(part.asking for part in self.rest[1:])])
        return ask(typed, history=[*history, *({"role": "user", "content": part.text} for part in self.earlier)])

    def stream(
        self, ask: Callable[..., Generator[Event, None, None]], history: Sequence[Message], trace: Trace
    ) -> Iterator[Event]:
        """The corrections come first, then what `ask` gives for the rest."""
        answer = self._answer(trace)
        yield from answer.sentences
        if events := self.of_rest(ask, history):
            with closing(events):
                for event in events:
                    if isinstance(event, Answer):
                        answer = _joined(answer, event, " ".join(part.asking for part in self.rest))
                    elif not isinstance(event, SearchResult):
                        yield _after(event, len(self.found)) if isinstance(event, Sentence) else event
        yield answer

    def _answer(self, trace: Trace) -> Answer:
        citations = tuple(_citation(one.row) for one in self.found)
        with trace.stage("context") as stage:
            stage.candidates = [
                Candidate(cited.document, cited.version, cited.start, cited.end, one.likelihood)
                for cited, one in zip(citations, self.found, strict=True)
            ]
        sentences = tuple(Sentence(text=one.quote, supported=True, citations=(n,)) for n, one in enumerate(citations))
        return Answer(
            text=answer_text(sentences),
            confidence=min(one.likelihood for one in self.found),
            citations=citations,
            sentences=sentences,
            warnings=tuple(note for one in self.found for note in _notes(one)),
        )


def corrected(question: Question, searcher: Searcher, matcher: Matcher, trace: Trace) -> Corrected | None:
    """For a book with no corrections this costs one look-up in an index."""
    if question.kind == "small talk":
        return None
    with searcher.store.reading() as db:
        rows = corrections.every(db, searcher.scope)
    if not rows:
        return None

    def mended(text: str) -> str:
        return searcher.in_snapshot(lambda book: book.understand(text, ()).text)

    def best(asked: Question) -> Found | None:
        match = matcher.best(asked, rows, mended)
        return match and Found(*match, is_stale=is_stale(match[0], searcher))

    with trace.stage("correct"):
        whole = best(question)
        by_part = [] if whole and whole.likelihood == 1 else [(part, best(part)) for part in question.parts]
    if not any(found for _, found in by_part):
        return whole and Corrected(found=(whole,))
    return Corrected(
        found=tuple({found.row: found for _, found in by_part if found}.values()),
        rest=tuple(part for part, found in by_part if not found),
        earlier=tuple(part for part, found in by_part if found),
    )


def pointers(searcher: Searcher, matcher: Matcher, trace: Trace) -> list[Problem]:
    """For a search: a warning for each correction that `ask` would give."""
    question = searcher.in_snapshot(lambda book: book.understand(trace.question, trace.history))
    correction = corrected(question, searcher, matcher, trace)
    message = "The correction {} answers this, and overrules these passages. Read it, or ask the question."
    names = (one.row.document for one in (correction.found if correction else ()))
    return [Problem(document=name, code="corrected", message=message.format(name)) for name in names]


def _citation(row: Row) -> Citation:
    start = len(row.question + GAP)
    return Citation(
        document=row.document,
        version=row.version,
        title=corrections.title_of(row.question),
        uri=None,
        page=None,
        section="",
        start=start,
        end=start + len(row.answer),
        quote=row.answer,
    )


def _notes(found: Found) -> list[Problem]:
    """The asker is told which question it was written for, and so can see a wrong match."""
    row = found.row
    message = f'This is a correction by {row.author}, of {iso_time(row.since)[:10]}, for "{row.question}"'
    message += " Check that you asked the same thing." if found.likelihood < SURE else ""
    notes = [Problem(document=row.document, code="corrected", message=message)]
    return notes + [Problem(document=row.document, code="correction_stale", message=_UNREVIEWED)] * found.is_stale


def _after(sentence: Sentence, cited: int) -> Sentence:
    return replace(sentence, citations=tuple(cited + number for number in sentence.citations))


def _joined(first: Answer, rest: Answer, typed: str) -> Answer:
    if rest.refusal:
        return replace(first, usage=rest.usage, warnings=(*first.warnings, side_not_found(typed)))
    sentences = (*first.sentences, *(_after(one, len(first.citations)) for one in rest.sentences))
    return replace(
        rest,
        text=answer_text(sentences),
        confidence=min(first.confidence, rest.confidence),
        citations=first.citations + rest.citations,
        sentences=sentences,
        warnings=first.warnings + rest.warnings,
    )
