"""Let an LLM draft, and pass on each sentence only once it has been checked.

The model's markers are hints. A sentence is cited to the text that supports it, wherever the model pointed.
"""

import re
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from openbook._answer.checking.checker import Checker
from openbook._answer.checking.claims import NO_ANSWER, declines, gives_up, is_bare
from openbook._answer.checking.findings import COURTESY, Finding, weakest
from openbook._answer.checking.premises import Line
from openbook._answer.evidence import Pictured, Quoted
from openbook._answer.llm.context import label_of
from openbook._answer.llm.reply import Reply
from openbook._answer.llm.streaming import Drafted, Restart, SentenceStream
from openbook._answer.llm.unchecked import beyond_checking
from openbook._answer.markers import answer_text
from openbook._trace import Candidate, Stage, Trace
from openbook._types import Answer, Citation, Problem, Sentence

_SOURCE_LIST = re.compile(r"\W*(?:\d+[.)] )?(?:(?:reference|source|citation)s?\W*(?::|$))?", re.I)


class _Checked(NamedTuple):
    """`beyond` holds the passages behind a sentence that the checker could not judge."""

    text: str
    finding: Finding
    beyond: Sequence[int]


class Writing:
    """One answer as it is written, over one reply or several. `unsupported` is the setting: mark, drop or refuse."""

    _passages: Sequence[Quoted]
    _checker: Checker
    _checking: Stage

    def __init__(self, *, unsupported: str, language: str) -> None:
        self._unsupported, self._language = unsupported, language
        self.citations: list[Citation] = []
        self.cited: set[int] = set()  # The places of their passages.
        self._shown: list[Sentence] = []
        self._checked: list[_Checked] = []
        self._released = 0
        self._earlier = (0, 0)  # How many sentences earlier replies left: shown, and checked.
        self._declined: list[str] = []
        self._gave_up = False
        self._warnings: list[Problem] = []
        self._withheld = False

    def read(self, reply: Reply, passages: Sequence[Quoted], checker: Checker, trace: Trace) -> Iterator[Sentence]:
        """`passages` must start with those of the earlier replies."""
        self._passages, self._checker = passages, checker
        self._checking, self._earlier = (
            Stage(name="check", details={"sentences": []}),
            (len(self._shown), self._released),
        )
        trace.stages.append(self._checking)
        draft = SentenceStream([passage.text for passage in passages], self._language)
        with closing(reply.pieces()) as pieces:
            for piece in pieces:
                for drafted in draft.add(piece):
                    self._take(drafted)
                    if self._unsupported != "refuse":  # Any later sentence could still turn it into a refusal.
                        yield from self._release(may_call=bool(reply.tools))
        self._warnings += reply.warnings
        self._withheld = reply.ended_early == "answer_withheld"
        if reply.calling:
            self.forget_unshown()
            return
        for drafted in draft.finish(cut=reply.ended_early is not None):
            self._take(drafted)

    def forget_unshown(self) -> None:
        """What a model says before it looks further, such as "Let me search", is no part of its answer."""
        del self._checked[self._released :]
        self._declined, self._gave_up = [], False

    @property
    def would_refuse(self) -> bool:
        return self._refusal() is not None

    def finish(self) -> Generator[Sentence, None, Answer]:
        if refusal := self._refusal():
            return Answer(text=refusal.message, refusal=refusal.code, warnings=tuple(self._warnings))
        yield from self._release(may_call=False)
        return self._answer()

    def _take(self, drafted: Drafted | Restart) -> None:
        if isinstance(drafted, Restart):
            # The citations stay, since a sentence that was already streamed points into them.
            shown, self._released = self._earlier
            del self._shown[shown:]
            self.forget_unshown()
            self._checking.details["sentences"], self._checking.candidates = [], []
            return
        self._gave_up = self._gave_up or (not self._claiming and gives_up(drafted.text))
        if self._gave_up or (self._checked and self._only_lists_sources(drafted.text)):
            return
        claims = self._claims(drafted.text)
        if any(one.text == drafted.text for one in self._checked):  # Small models repeat themselves.
            return
        if not claims:
            self._checked += [_Checked(drafted.text, COURTESY, ())] * self._checker.passes_through(drafted.text)
            return
        started = time.perf_counter()
        finding = weakest(self._checker.weigh(claims, drafted.cited))
        self._checking.seconds += time.perf_counter() - started
        beyond: Sequence[int] = ()
        is_open = not finding.supported and finding.fault != "translation"
        if is_open or (finding.score < 1 and self._cites_only_pictures(drafted)):
            beyond = beyond_checking(drafted.text, drafted.cited, self._passages, self._language)
            finding = Finding(score=0.0, fault="unchecked") if beyond else finding
        if finding.unchecked:
            beyond = sorted({line.passage for line in finding.lines})
        self._checked.append(_Checked(drafted.text, finding, beyond))
        self._checking.details["sentences"].append(
            {"text": drafted.text, "supported": finding.supported, "score": finding.score, "fault": finding.fault}
            | {"unchecked": bool(beyond)}
        )

    @property
    def _claiming(self) -> list[_Checked]:
        return [one for one in self._checked if one.finding is not COURTESY]

    def _cites_only_pictures(self, drafted: Drafted) -> bool:
        """A chart's loose labels hold every figure on its axes, and so seem to support anything."""
        return {type(one) for place, one in enumerate(self._passages) if place in drafted.cited} == {Pictured}

    def _claims(self, text: str) -> list[str]:
        """What there is to check. A sentence that only declines is noted as such."""
        if is_bare(text) and not self._claiming and any(character.isalnum() for character in text):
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

    def _stands(self, checked: _Checked) -> bool:
        """Whether it could be an answer by itself."""
        is_supported = checked.finding.supported and checked.finding is not COURTESY
        return is_supported or (bool(checked.beyond) and self._unsupported == "mark")

    def _release(self, *, may_call: bool) -> Iterator[Sentence]:
        """Nothing is shown until one sentence stands, because until then this may be a refusal.

        What follows the last of them may be the lead-in to a call of a tool.
        """
        standing = [place for place, checked in enumerate(self._checked) if self._stands(checked)]
        while standing and self._released < (standing[-1] + 1 if may_call else len(self._checked)):
            text, finding, beyond = self._checked[self._released]
            self._released += 1
            if finding.supported or self._unsupported == "mark":
                whole = [(place, 0, len(self._passages[place].text)) for place in beyond]
                cited = self._cite(
                    _stretches(finding.lines) if finding.supported or finding.unchecked else whole, finding.score
                )
                self._shown.append(
                    Sentence(
                        text=text,
                        supported=finding.supported,
                        citations=cited,
                        unchecked=bool(beyond),
                        calculation=finding.calculation,
                    )
                )
                yield self._shown[-1]

    def _cite(self, stretches: Sequence[tuple[int, int, int]], score: float) -> tuple[int, ...]:
        indexes = set()
        for number, start, end in stretches:
            self.cited.add(number)
            passage = self._passages[number]
            found = replace(passage, start=passage.start + start, end=passage.start + end).citation()
            if found not in self.citations:
                self.citations.append(found)
                quoted = Candidate(found.document, found.version, found.start, found.end, score)
                self._checking.candidates.append(quoted)
            indexes.add(self.citations.index(found))
        return tuple(sorted(indexes))

    def _refusal(self) -> Problem | None:
        verdicts = list(map(self._stands, self._claiming))
        if any(verdicts):
            if all(verdicts) or self._unsupported != "refuse":
                return None
            return Problem(code="unsupported", message="Part of the LLM's answer is not supported by the documents.")
        if self._gave_up or self._declined or self._withheld:
            return Problem(code="declined", message="The LLM found no answer in the documents.")
        if not verdicts:
            return Problem(code="declined", message="The LLM gave no answer.")
        if any(one.beyond for one in self._checked):
            message = "The LLM's answer could not be checked, as happens with a picture or another language."
            return Problem(code="unsupported", message=message)
        return Problem(code="unsupported", message="Nothing in the LLM's answer is supported by the documents.")

    def _answer(self) -> Answer:
        findings, warnings = [one.finding for one in self._claiming], list(self._warnings)
        done = "marked" if self._unsupported == "mark" else "left out"
        if unchecked := sum(bool(one.beyond) for one in self._checked):
            message = (
                f"{unchecked} of the LLM's {len(findings)} sentences could not be checked ({done}), as happens with "
                "a picture, another language, or a yes or no in doubt. Look at what they cite."
            )
            warnings.append(Problem(code="unchecked_sentences", message=message))
        if failed := sum(not finding.supported for finding in findings) - unchecked:
            message = f"The documents don't support {failed} of the LLM's {len(findings)} sentences ({done})."
            warnings.append(Problem(code="unsupported_sentences", message=message))
        if self._declined:
            said = " ".join(self._declined).replace(NO_ANSWER, "").strip()
            message = "The LLM could answer only in part." + (f" It said, unchecked: {said}" if said else "")
            warnings.append(Problem(code="partial_answer", message=message))
        return Answer(
            text=answer_text(self._shown),
            confidence=fmean(finding.score if finding.supported else 0.0 for finding in findings),
            citations=tuple(self.citations),
            sentences=tuple(self._shown),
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
