"""From a question to a cited answer, or a refusal with the nearest passages.

    understand -> plan: search, read, query -> draft -> check
                        ^______________________| an LLM's tools

An LLM drafts when the book has one. Otherwise the built-in reader quotes the documents, and a quote is its own proof.
"""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from openbook._answer import small_talk
from openbook._answer.computing.planner import Planner
from openbook._answer.conflicts import conflict_in
from openbook._answer.correcting.corrector import corrected
from openbook._answer.correcting.matching import Matcher
from openbook._answer.evidence import Claim, Computed, Draft, citations_of
from openbook._answer.llm.budget import BUDGET_REACHED
from openbook._answer.llm.drafter import LLMDrafter
from openbook._answer.llm.language import is_foreign
from openbook._answer.markers import answer_text
from openbook._answer.planning import HITS, Findings, gather, uncited_sides
from openbook._answer.quoting.drafter import QuotingDrafter
from openbook._answer.refusals import NOTHING_ASKED, what_to_try
from openbook._answer.steps.moment import Moment
from openbook._search.copies import NOT_IN_FORCE, OLDER_COPIES
from openbook._search.searcher import Searcher
from openbook._trace import Candidate, Trace
from openbook._types import Answer, Citation, Listing, Message, SearchResult, Sentence, Step

# Refusals of the rules that an LLM may get past, with a query of its own or a search in the book's language.
_OPEN = ("needs_all_rows", "not_linked", "nothing_found")


@dataclass(frozen=True, kw_only=True)
class Answerer:
    planner: Planner
    quoting: QuotingDrafter
    writing: LLMDrafter
    matcher: Matcher | None = None  # Without one, corrections are passed over.

    def stream(
        self, typed: str, *, searcher: Searcher, history: Sequence[Message], trace: Trace
    ) -> Generator[SearchResult | Step | Sentence | Answer, None, None]:
        """The hits, an LLM's steps, each sentence once it is checked, then the answer. Closing this stops the LLM."""
        moment = Moment(searcher) if self.writing.llm else None
        findings = self._gathered(
            typed, moment or searcher, history, self.writing.hits_wanted if moment else HITS, trace
        )
        yield findings.result
        if self.matcher and (correction := corrected(findings.question, searcher, self.matcher, trace)):
            rest = partial(replace(self, matcher=None).stream, searcher=searcher, trace=trace)
            yield from correction.stream(rest, history, trace)
            return
        if findings.listing is not None:
            answer = _introduced(findings.listing, trace)
            yield from answer.sentences
        elif moment and _is_open(findings):
            answer = yield from self._written(findings, history, moment, trace)
        else:
            answer = self._quoted(findings, trace)
            yield from answer.sentences
        yield _with_warnings(answer, findings)

    def prompt(self, typed: str, *, searcher: Searcher, history: Sequence[Message], trace: Trace) -> list[Message]:
        """What an LLM would first be sent, without calling one. Empty when the question is settled before drafting."""
        moment = Moment(searcher)
        findings = self._gathered(typed, moment, history, self.writing.hits_wanted, trace)
        if self.matcher and (correction := corrected(findings.question, searcher, self.matcher, trace)):
            rest = partial(replace(self, matcher=None).prompt, searcher=searcher, trace=trace)
            return correction.of_rest(rest, history) or []
        return self.writing.prompt(findings, history, moment, trace) if _is_open(findings) else []

    def _written(
        self, findings: Findings, history: Sequence[Message], moment: Moment, trace: Trace
    ) -> Generator[Step | Sentence, None, Answer]:
        answer = yield from self.writing.write(findings, history, moment, trace)
        if answer is None:
            return self._quoted(findings, trace)
        if not answer.refusal:
            whole = self._with_conflict(answer, answer, findings, trace)  # Its sentences have been shown, so they stay.
            yield from whole.sentences[len(answer.sentences) :]
            return whole
        plain = None
        if findings.computed and answer.refusal == "unsupported":  # It garbled a result that needs no LLM to be told.
            plain = self._quoted(replace(findings, evidence=()), trace)
        elif (findings.refusal and answer.refusal == "declined") or BUDGET_REACHED in (
            one.code for one in answer.warnings
        ):
            plain = self._quoted(findings, trace)
        if plain:
            yield from plain.sentences
            return replace(plain, usage=answer.usage, warnings=(*answer.warnings, *plain.warnings))
        nearest = tuple(one.offered() for one in self.quoting.nearest(findings))
        return replace(answer, text=f"{answer.text} {what_to_try(has_nearest=bool(nearest))}", nearest=nearest)

    def _quoted(self, findings: Findings, trace: Trace) -> Answer:
        if findings.refusal:
            return _answer(Draft(refusal=findings.refusal, nearest=self.quoting.nearest(findings)), trace)
        answer = _answer(self._drafted(findings, trace), trace)
        return self._with_conflict(answer, replace(answer, text="", sentences=(), citations=()), findings, trace)

    def _with_conflict(self, answer: Answer, kept: Answer, findings: Findings, trace: Trace) -> Answer:
        """If another document contradicts the answer, what is `kept` of it and then both sides."""
        if not (conflict := conflict_in(answer, findings, self.quoting.reader)):
            return answer
        return _extended(replace(kept, warnings=(*kept.warnings, conflict.warning)), conflict.claims, trace)

    def _drafted(self, findings: Findings, trace: Trace) -> Draft:
        """What a document states wins over what a table gives."""
        tabled = findings.tabled
        stated = self.quoting.draft(findings, trace) if findings.evidence or findings.parts or not tabled else None
        if stated and (stated.claims or not tabled):
            return stated
        assert tabled is not None
        if not tabled.result:
            return replace(stated or Draft(), refusal=tabled.refusal)
        with trace.stage("context") as stage:
            stage.candidates = _traced(tabled.result.citations, tabled.confidence)
        claim = Claim(text=tabled.result.text, evidence=(tabled.result,))
        return Draft(claims=(claim,), confidence=tabled.confidence, warnings=tabled.result.warnings)

    def _gathered(
        self, typed: str, searcher: Searcher | Moment, history: Sequence[Message], k: int, trace: Trace
    ) -> Findings:
        return searcher.in_snapshot(
            lambda book: gather(book.understand(typed, history), book, k=k, planner=self.planner, trace=trace)
        )


def _is_open(findings: Findings) -> bool:
    if findings.refusal == NOTHING_ASKED:  # The book may just lack every one of its words.
        return is_foreign(findings.question, findings.result.hits)
    return findings.listing is None and (findings.refusal is None or findings.refusal.code in _OPEN)


def _introduced(listing: Listing, trace: Trace) -> Answer:
    with trace.stage("context") as stage:  # So that erasing a document also finds the trace that has its title.
        stage.candidates = [Candidate(one.document, one.version, 0, 0, 0.0) for one in small_talk.examples(listing)]
    sentences = tuple(Sentence(text=text, supported=True) for text in small_talk.introduction(listing))
    return Answer(text=answer_text(sentences), confidence=1.0, sentences=sentences)


def _answer(draft: Draft, trace: Trace) -> Answer:
    answer = Answer(text="", confidence=draft.confidence, warnings=draft.warnings)
    if draft.refusal:
        nearest = tuple(one.offered() for one in draft.nearest)
        return replace(answer, text=draft.refusal.message, refusal=draft.refusal.code, nearest=nearest)
    queries = tuple(one.query for claim in draft.claims for one in claim.evidence if isinstance(one, Computed))
    return _extended(replace(answer, queries=queries), draft.claims, trace)


def _extended(answer: Answer, claims: Sequence[Claim], trace: Trace) -> Answer:
    with trace.stage("check") as stage:
        citations, sentences = list(answer.citations), []
        for claim in claims:
            cited = [one for each in claim.evidence for one in citations_of(each)]
            citations += [one for one in dict.fromkeys(cited) if one not in citations]
            sentences.append(Sentence(text=claim.text, supported=True, citations=tuple(map(citations.index, cited))))
        stage.candidates = _traced(citations, answer.confidence)
    whole = (*answer.sentences, *sentences)
    return replace(answer, text=answer_text(whole), citations=tuple(citations), sentences=whole)


def _traced(citations: Iterable[Citation], score: float) -> list[Candidate]:
    return [Candidate(one.document, one.version, one.start, one.end, score) for one in citations]


def _with_warnings(answer: Answer, findings: Findings) -> Answer:
    cited = [citation.document for citation in (*answer.citations, *answer.nearest)]
    lacking = [] if answer.refusal else uncited_sides(findings.question, cited)
    # What kind of copy a document is matters only if the asker is shown some of it.
    carried = [
        warning
        for warning in findings.result.warnings
        if warning.code not in (OLDER_COPIES, NOT_IN_FORCE) or warning.document in cited
    ]
    return replace(answer, warnings=tuple(dict.fromkeys((*carried, *answer.warnings, *lacking))))
