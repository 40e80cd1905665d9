"""Let an LLM draft, and pass on each sentence only once it has been checked.

The model's markers are hints. A sentence is cited to the text that supports it, wherever the model pointed.
"""

import re
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from statistics import fmean

from openbook._answer.checking.checker import Checker, Finding
from openbook._answer.checking.claims import NO_ANSWER, declines, gives_up, is_bare
from openbook._answer.checking.premises import Line
from openbook._answer.evidence import Quoted
from openbook._answer.llm.context import label_of
from openbook._answer.llm.reply import Reply
from openbook._answer.llm.streaming import Drafted, Restart, SentenceStream
from openbook._answer.markers import answer_text
from openbook._trace import Candidate, Stage, Trace
from openbook._types import Answer, Citation, Problem, Sentence

_SOURCE_LIST = re.compile(r"\W*(?:\d+[.)] )?(?:(?:reference|source|citation)s?\W*(?::|$))?", re.I)


class Writing:
    """One answer as it is written. `unsupported` is the setting: mark, drop or refuse."""

    def __init__(
        self, reply: Reply, passages: Sequence[Quoted], checker: Checker, *, unsupported: str, language: str
    ) -> None:
        self._reply = reply
        self._passages = passages
        self._checker = checker
        self._unsupported = unsupported
        self._draft = SentenceStream([passage.text for passage in passages], language)
        self._checking = Stage(name="check", details={"sentences": []})
        self._citations: list[Citation] = []
        self._shown: list[Sentence] = []
        self._checked: list[tuple[str, Finding]] = []
        self._released = 0
        self._declined: list[str] = []
        self._gave_up = False

    def run(self, trace: Trace) -> Generator[Sentence, None, Answer]:
        trace.stages += [self._reply.stage, self._checking]
        with closing(self._reply.pieces()) as pieces:
            for piece in pieces:
                for drafted in self._draft.add(piece):
                    self._take(drafted)
                    if self._unsupported != "refuse":  # Any later sentence could still turn it into a refusal.
                        yield from self._release()
        for drafted in self._draft.finish(cut=self._reply.ended_early is not None):
            self._take(drafted)
        if refusal := self._refusal():
            usage, warnings = self._reply.usage, tuple(self._reply.warnings)
            return Answer(text=refusal.message, refusal=refusal.code, usage=usage, warnings=warnings)
        yield from self._release()
        return self._answer()

    def _take(self, drafted: Drafted | Restart) -> None:
        if isinstance(drafted, Restart):
            # The citations stay, since a sentence that was already streamed points into them.
            self._shown, self._checked, self._declined, self._released = [], [], [], 0
            self._gave_up = False
            self._checking.details["sentences"], self._checking.candidates = [], []
            return
        self._gave_up = self._gave_up or (not self._checked and gives_up(drafted.text))
        if self._gave_up or (self._checked and self._only_lists_sources(drafted.text)):
            return
        claims = self._claims(drafted.text)
        if not claims or any(text == drafted.text for text, _ in self._checked):  # Small models repeat themselves.
            return
        started = time.perf_counter()
        findings = self._checker.weigh(claims, drafted.cited)
        lines = tuple(line for finding in findings for line in finding.lines)
        finding = replace(min(findings, key=lambda finding: finding.score), lines=lines)
        self._checking.seconds += time.perf_counter() - started
        self._checked.append((drafted.text, finding))
        self._checking.details["sentences"].append(
            {"text": drafted.text, "supported": finding.supported, "score": finding.score, "fault": finding.fault}
        )

    def _claims(self, text: str) -> list[str]:
        """What there is to check. A sentence that only declines is noted as such."""
        if is_bare(text) and not self._checked and any(character.isalnum() for character in text):
            return [text]
        if text.startswith("```"):
            return [claim for line in text.splitlines() if (claim := self._checker.claim_in(line))]
        claim = self._checker.claim_in(text)
        if rest := self._checker.without_hedges(claim):
            return [rest]
        self._declined += [text] if claim or declines(text) else []
        return []

    def _only_lists_sources(self, text: str) -> bool:
        """Whether this is from the model's own list of references, which the citations replace."""
        heading = _SOURCE_LIST.match(text)
        rest = text[heading.end() :] if heading else text
        names = {name for p in self._passages for name in (label_of(p), p.source.document)}
        for name in sorted(names, key=len, reverse=True):
            rest = rest.replace(name, "")
        return rest != text and not any(character.isalnum() for character in rest) and not is_bare(text)

    def _release(self) -> Iterator[Sentence]:
        """Nothing is shown until one sentence is supported, because until then this may be a refusal."""
        if not any(finding.supported for _, finding in self._checked):
            return
        while self._released < len(self._checked):
            text, finding = self._checked[self._released]
            self._released += 1
            if finding.supported or self._unsupported == "mark":
                cited = self._cite(finding) if finding.supported else ()
                self._shown.append(Sentence(text=text, supported=finding.supported, citations=cited))
                yield self._shown[-1]

    def _cite(self, finding: Finding) -> tuple[int, ...]:
        indexes = set()
        for number, start, end in _stretches(finding.lines):
            passage = self._passages[number]
            found = replace(passage, start=passage.start + start, end=passage.start + end).citation()
            if found not in self._citations:
                self._citations.append(found)
                quoted = Candidate(found.document, found.version, found.start, found.end, finding.score)
                self._checking.candidates.append(quoted)
            indexes.add(self._citations.index(found))
        return tuple(sorted(indexes))

    def _refusal(self) -> Problem | None:
        verdicts = [finding.supported for _, finding in self._checked]
        if any(verdicts):
            if all(verdicts) or self._unsupported != "refuse":
                return None
            return Problem(code="unsupported", message="Part of the LLM's answer is not supported by the documents.")
        if self._gave_up or self._declined or self._reply.ended_early == "answer_withheld":
            return Problem(code="declined", message="The LLM found no answer in the documents.")
        if not verdicts:
            return Problem(code="declined", message="The LLM gave no answer.")
        return Problem(code="unsupported", message="Nothing in the LLM's answer is supported by the documents.")

    def _answer(self) -> Answer:
        findings, warnings = [finding for _, finding in self._checked], list(self._reply.warnings)
        if failed := sum(not finding.supported for finding in findings):
            done = "marked" if self._unsupported == "mark" else "left out"
            message = f"The documents don't support {failed} of the LLM's {len(findings)} sentences ({done})."
            warnings.append(Problem(code="unsupported_sentences", message=message))
        if self._declined:
            said = " ".join(self._declined).replace(NO_ANSWER, "").strip()
            message = "The LLM could answer only in part." + (f" It said, unchecked: {said}" if said else "")
            warnings.append(Problem(code="partial_answer", message=message))
        return Answer(
            text=answer_text(self._shown),
            confidence=fmean(finding.score if finding.supported else 0.0 for finding in findings),
            citations=tuple(self._citations),
            sentences=tuple(self._shown),
            usage=self._reply.usage,
            warnings=tuple(warnings),
        )


def _stretches(lines: Sequence[Line]) -> list[tuple[int, int, int]]:
    """The passage, start and end of each quote. Lines with at most a line break between them make one."""
    quotes: list[tuple[int, int, int]] = []
    for passage, start, end in sorted((line.passage, line.start, line.end) for line in lines):
        if quotes and quotes[-1][0] == passage and start <= quotes[-1][2] + 1:
            start = quotes.pop()[1]
        quotes.append((passage, start, end))
    return quotes
