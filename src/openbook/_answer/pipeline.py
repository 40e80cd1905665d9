"""From a question to a cited answer or a refusal: gather, choose a context, draft, check.

An LLM drafts when the book has one. Otherwise the built-in reader quotes the documents, and a quote is its own proof.
"""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from openbook._answer.checking.checker import Checker
from openbook._answer.extract import extract, hits_read
from openbook._answer.gathering import HITS, Gathered, gather, uncited_sides
from openbook._answer.llm.context import Passage, cite, from_document, from_hits
from openbook._answer.llm.prompt import messages
from openbook._answer.llm.reply import Reply
from openbook._answer.llm.writing import Writing
from openbook._answer.markers import answer_text
from openbook._answer.shelf import Shelf
from openbook._models.embedders import Encoder
from openbook._models.entailment import Entailment
from openbook._models.reader import Reader
from openbook._protocols import LLM, Reranker
from openbook._search.copies import OLDER_COPIES
from openbook._settings import Settings
from openbook._trace import Candidate, Trace
from openbook._types import Answer, Citation, Message, Problem, SearchResult, Sentence

MOST_HITS = 100  # However large the budget: further down, hits are noise.


@dataclass(frozen=True)
class Answerer:
    settings: Settings
    llm: LLM | None
    reader: Reader
    entailment: Entailment
    embedder: Encoder
    reranker: Reranker | None

    def stream(
        self, question: str, *, shelf: Shelf, history: Sequence[Message], trace: Trace
    ) -> Iterator[SearchResult | Sentence | Answer]:
        """The hits, each sentence once it is checked, then the answer. Closing this stops the LLM's request."""
        gathered = self._gather(question, shelf, history, trace, for_llm=self.llm is not None)
        yield gathered.result
        if gathered.refusal:
            answer = Answer(text=gathered.refusal.message, refusal=gathered.refusal.code)
        elif self.llm is None:
            answer = self._quote(question, gathered, shelf, history, trace)
            yield from answer.sentences
        else:
            answer = yield from self._write(self.llm, question, gathered, shelf, history, trace)
        cited = [citation.document for citation in answer.citations]
        lacking = [] if answer.refusal else uncited_sides(gathered.intent, cited)
        # That a document has older copies matters only if the answer rests on it.
        carried = [
            warning
            for warning in gathered.result.warnings
            if warning.code != OLDER_COPIES or answer.refusal or warning.document in cited
        ]
        yield replace(answer, warnings=tuple(dict.fromkeys((*carried, *answer.warnings, *lacking))))

    def prompt(self, question: str, *, shelf: Shelf, history: Sequence[Message], trace: Trace) -> list[Message]:
        """What an LLM would be sent, without calling one. Empty when the question is refused before drafting."""
        gathered = self._gather(question, shelf, history, trace, for_llm=True)
        if gathered.refusal:
            return []
        return self._messages(question, gathered, self._context(gathered, shelf, trace)[0], history)

    @property
    def _language(self) -> str:
        return self.settings.language or "en"

    def _gather(
        self, question: str, shelf: Shelf, history: Sequence[Message], trace: Trace, *, for_llm: bool
    ) -> Gathered:
        room = self.settings.answer_context_tokens // self.settings.chunking_size if for_llm else 0
        k = min(MOST_HITS, max(HITS, room))
        return gather(question, shelf=shelf, history=history, trace=trace, language=self._language, k=k)

    def _quote(
        self, question: str, gathered: Gathered, shelf: Shelf, history: Sequence[Message], trace: Trace
    ) -> Answer:
        hits, intent = gathered.result.hits, gathered.intent
        # The search may have mended a slip or spelled out an acronym.
        searched = next((s.details["query"] for s in reversed(trace.stages) if "query" in s.details), question)
        with trace.stage("context") as stage:
            stage.candidates = [
                Candidate(h.document, h.version, h.start, h.end, h.score) for h in hits_read(hits, intent)
            ]
        with trace.stage("draft"):
            found = extract(
                searched,
                intent=intent,
                hits=hits,
                shelf=shelf,
                history=history,
                reader=self.reader,
                embedder=self.embedder,
                reranker=self.reranker,
                language=self._language,
            )
        if not found.quotes:
            text = "The documents don't seem to answer this."
            if found.lacks:
                text += f" The closest passage says nothing of {found.lacks!r}."
            text += " Try other words, or name the document."
            nearest = [cite(shelf.show(h.document, h.version), h.start, min(h.end, h.start + 600)) for h in hits[:3]]
            return Answer(
                text=text,
                refusal="declined",
                confidence=found.confidence,
                nearest=tuple(nearest),
                warnings=found.warnings,
            )
        with trace.stage("check") as stage:
            show, numbers, sentences = cache(shelf.show), dict[Citation, int](), []
            for quote in found.quotes:
                source = show(quote.hit.document, quote.hit.version)
                spans = filter(None, [(quote.start, quote.end), quote.header])
                cited = tuple(numbers.setdefault(cite(source, *span), len(numbers)) for span in spans)
                sentences.append(Sentence(text=quote.text, supported=True, citations=cited))
            citations = list(numbers)
            stage.candidates = [Candidate(c.document, c.version, c.start, c.end, found.confidence) for c in citations]
        return Answer(
            text=answer_text(sentences),
            confidence=found.confidence,
            citations=tuple(citations),
            sentences=tuple(sentences),
            warnings=found.warnings,
        )

    def _write(
        self, llm: LLM, question: str, gathered: Gathered, shelf: Shelf, history: Sequence[Message], trace: Trace
    ) -> Generator[Sentence, None, Answer]:
        passages, warnings = self._context(gathered, shelf, trace)
        texts = [passage.as_evidence() for passage in passages]
        checker = Checker(texts, question=question, entailment=self.entailment)
        reply = Reply(llm, self._messages(question, gathered, passages, history))
        unsupported = self.settings.answer_unsupported
        writing = Writing(reply, passages, checker, unsupported=unsupported, language=self._language)
        answer = yield from writing.run(trace)
        return replace(answer, warnings=(*warnings, *answer.warnings))

    def _context(self, gathered: Gathered, shelf: Shelf, trace: Trace) -> tuple[list[Passage], list[Problem]]:
        count, budget = cache(self.embedder.tokenizer.count), self.settings.answer_context_tokens
        intent, passages, warnings = gathered.intent, list[Passage](), []
        with trace.stage("context") as stage:
            if intent.kind == "summary":
                for document in intent.documents:
                    read, share = from_document(
                        shelf.show(document), count=count, budget=budget // len(intent.documents)
                    )
                    passages += read
                    if share < 1:
                        message = (
                            f"This summary rests on about {max(share, 0.01):.0%} of {document}, taken evenly from "
                            "start to end. Raise answer.context_tokens to read more."
                        )
                        warnings.append(Problem(document=document, code="partial_summary", message=message))
            else:
                sides = max(1, sum(bool(named.documents) for named in intent.named))
                show = cache(shelf.show)
                passages = from_hits(gathered.result.hits, show=show, count=count, budget=budget, sides=sides)
            stage.candidates = [
                Candidate(p.source.document, p.source.version, p.start, p.end, p.score) for p in passages
            ]
        return passages, warnings

    def _messages(
        self, question: str, gathered: Gathered, passages: Sequence[Passage], history: Sequence[Message]
    ) -> list[Message]:
        return messages(
            question,
            passages,
            kind=gathered.intent.kind,
            history=history,
            instructions=self.settings.answer_instructions,
            count=self.embedder.tokenizer.count,
        )
