"""Decide whether a context supports a sentence.

Three kinds of evidence count, because each fails in its own way. Exact rules catch a changed figure, name or
"not". The share of the claim's words that the context holds catches what was added. An entailment model
catches the same words put to another meaning, and forgives other words with the same meaning.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from openbook._answer.support.claims import claim_in, is_yes_or_no
from openbook._answer.support.evidence import Evidence, Line, Text
from openbook._answer.support.rules import alteration, is_copy
from openbook._answer.support.words import Word, words
from openbook._models.entailment import Entailment
from openbook._text.language import detect_language
from openbook._text.sentences import sentences
from openbook._types import SentenceVerdict, Verdict

THRESHOLD = 0.5


@dataclass(frozen=True, kw_only=True, slots=True)
class Finding:
    """How well a claim is supported, from 0 to 1, and by which lines. `fault` names the rule that it broke."""

    score: float
    lines: tuple[Line, ...] = ()
    fault: str | None = None

    @property
    def supported(self) -> bool:
        return self.score >= THRESHOLD


def check(answer: str, context: str, *, question: str | None, entailment: Entailment) -> Verdict:
    """Check any answer against any context. The answer is as good as its weakest sentence."""
    checker = Checker([Text(context)], question=question or "", entailment=entailment)
    verdicts = []
    for text in _sentences(answer):
        claim = claim_in(re.sub(r"\s\[\d{1,3}(?:, ?\d{1,3})*\](?:\[\d{1,3}\])*", "", text))
        finding = checker.weigh(claim) if claim else Finding(score=1.0)
        verdicts.append(SentenceVerdict(text=text, supported=finding.supported, score=finding.score))
    score = min((verdict.score for verdict in verdicts), default=0.0)
    return Verdict(supported=score >= THRESHOLD, score=score, sentences=tuple(verdicts))


def _sentences(answer: str) -> list[str]:
    spans: list[tuple[int, int]] = []
    for start, end in sentences(answer, detect_language(answer)):
        if spans and is_yes_or_no(answer[slice(*spans[-1])]):
            start = spans.pop()[0]
        spans.append((start, end))
    return [answer[start:end] for start, end in spans]


class Checker:
    """Weighs claims against one set of passages."""

    def __init__(self, passages: Sequence[Text], *, question: str, entailment: Entailment) -> None:
        self._evidence = Evidence(passages)
        self._question = question
        self._entailment = entailment

    def weigh(self, claim: str, cited: Sequence[int] = ()) -> Finding:
        """`cited` holds the passages that the drafter named. It is a hint: all of them are searched."""
        found, lines = self._read(claim, cited)
        if not lines:
            return Finding(score=0.0, fault="unrelated")
        if is_copy(found, lines[0]):
            return Finding(score=1.0, lines=(lines[0],))
        held = frozenset().union(*(line.keys | line.around for line in lines))
        if any(word.kind == "figure" and word.key not in held for word in found):
            return Finding(score=0.0, fault="figure")
        if fault := alteration(found, lines):
            return Finding(score=0.0, fault=fault)
        keys = {word.key for word in found if word.kind not in ("filler", "negation")}
        score = len(keys & held) / len(keys) - 0.2
        if lines[0].language == "en":
            premise = " ".join(line.text for line in sorted(lines, key=lambda line: (line.passage, line.start)))
            score += 0.2 * float(self._entailment.judge([(premise, claim)])[0][0])
        return Finding(score=max(0.0, score), lines=tuple(lines))

    def _read(self, claim: str, cited: Sequence[int]) -> tuple[list[Word], list[Line]]:
        """One sentence is too short to tell its language, so it is read in whichever one the passages know best."""
        readings = [words(claim, language) for language in self._evidence.languages] or [[]]
        found = max(readings, key=lambda reading: sum(word.key in self._evidence for word in reading))
        return found, self._evidence.bearing_on(found, cited)
