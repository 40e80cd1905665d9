"""Decide whether a context supports a sentence.

Three kinds of evidence count, because each fails in its own way. Exact rules catch a changed figure, name or
"not". The claim's words that the context lacks catch what was added. An entailment model catches the same words
put to another meaning, and forgives other words with the same meaning. It reads only the few lines that bear on
the claim, so a long context costs little more than a short one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from openbook._answer.checking.claims import claim_in, clauses, is_bare, is_yes_or_no, leaves_open, without_hedges
from openbook._answer.checking.premises import Excerpt, Line, Premises
from openbook._answer.checking.rules import (
    borrows_figure,
    changed_in_copy,
    has_new_address,
    is_copy,
    is_near_copy,
    retells,
    swapped_subject,
    swaps_half_of_day,
)
from openbook._answer.checking.scoring import Features, score_by_words, score_with_model
from openbook._answer.checking.table_rules import mixes_rows, takes_wrong_column
from openbook._answer.checking.words import Word, fact_keys, words
from openbook._answer.markers import find_markers, without_markers
from openbook._document.sentences import sentences
from openbook._document.structure import Structure
from openbook._models.entailment import CONTRADICTS, ENTAILS, Entailment
from openbook._text.language import detect_language
from openbook._text.markup import plain
from openbook._types import SentenceVerdict, Verdict

THRESHOLD = 0.5
PREMISE_CHARACTERS = 520  # About 120 tokens. The model was trained on a sentence or two, and its cost is per token.
SHORT_CLAIM = 5  # Words that carry facts. The model was trained on claims of about this size.
QUOTED_SHARE = 0.8  # With this much of a sentence in one line, it is the document speaking and not the drafter.


@dataclass(frozen=True, kw_only=True, slots=True)
class Finding:
    """How well a claim is supported, from 0 to 1, and by which lines. `fault` names the rule that it broke."""

    score: float
    lines: tuple[Line, ...] = ()
    fault: str | None = None

    @property
    def supported(self) -> bool:
        return self.score >= THRESHOLD


class _Undecided(NamedTuple):
    """A claim that broke no rule, and awaits the model."""

    premise: str
    claim: str
    features: Features
    lines: tuple[Line, ...]


def check(answer: str, context: str, *, question: str | None, entailment: Entailment) -> Verdict:
    """Check any answer against any context. The answer is as good as its weakest sentence."""
    whole = Excerpt(structure=Structure.of_markdown(context), start=0, end=len(context))
    checker = Checker([whole], question=question or "", entailment=entailment)
    texts = _sentences(answer)
    said = [_unmarked(text, context) for text in texts]
    claims = said if len(said) == 1 and is_bare(said[0]) else [checker.claim_in(text) for text in said]
    distinct = [claim for claim in dict.fromkeys(claims) if claim]
    findings = {"": Finding(score=1.0), **dict(zip(distinct, checker.weigh(distinct), strict=True))}
    verdicts = [
        SentenceVerdict(text=text, supported=findings[claim].supported, score=findings[claim].score)
        for text, claim in zip(texts, claims, strict=True)
    ]
    score = min((verdict.score for verdict in verdicts), default=0.0)
    return Verdict(supported=score >= THRESHOLD, score=score, sentences=tuple(verdicts))


class Checker:
    """Weighs claims against one set of passages."""

    def __init__(self, passages: Sequence[Excerpt], *, question: str, entailment: Entailment) -> None:
        self._premises = Premises(passages)
        self._texts = [f"{passage.label}\n{passage.text}" for passage in passages]
        self._entailment = entailment
        self._asked = set(pairwise(word.key for word in words(question, "en")))

    def claim_in(self, sentence: str) -> str:
        """What the sentence claims. "No information is given to advertisers" may be a quote, and no refusal."""
        if claim := claim_in(sentence):
            return claim
        found, lines = self._read(sentence, ())
        keys = {word.key for word in found if word.kind not in ("filler", "negation")}
        quoted = lines and len(keys) > 2 and len(keys & lines[0].keys) >= QUOTED_SHARE * len(keys)
        return sentence if quoted else ""

    def without_hedges(self, claim: str) -> str:
        """The claim less an "it is not specified", unless the documents themselves say such a thing of it."""
        rest = without_hedges(claim)
        if rest == claim:
            return claim
        return claim if any(leaves_open(line.text) for line in self._read(claim, ())[1][:1]) else rest

    def weigh(self, claims: Sequence[str], cited: Sequence[int] = ()) -> list[Finding]:
        """`cited` holds the passages that the drafter named. It is a hint: all of them are searched."""
        examined = [self._examine(claim, cited) for claim in claims]
        pairs = [(one.premise, one.claim) for one in examined if isinstance(one, _Undecided)]
        judged: Iterator[list[float]] = iter(self._entailment.judge(pairs).tolist() if pairs else [])
        findings = []
        for one in examined:
            if isinstance(one, _Undecided):
                chances = next(judged)
                score = score_with_model(one.features, chances[ENTAILS], chances[CONTRADICTS])
                one = Finding(score=score, lines=one.lines)
            findings.append(one)
        return findings

    def _examine(self, claim: str, cited: Sequence[int]) -> Finding | _Undecided:
        found, lines = self._read(claim, cited)
        if not lines:
            return Finding(score=0.0, fault="unrelated")
        if has_new_address(claim, self._texts):
            return Finding(score=0.0, fault="address")
        if is_copy(found, lines[0]):
            return Finding(score=1.0, lines=(lines[0],))
        # Clause by clause as well, or two figures could change places unseen.
        parts = [(found, lines), *(self._read(clause, cited) for clause in clauses(claim))]
        wrong = any(self._lacks_figure(*part) or borrows_figure(*part, self._premises.lines) for part in parts)
        if wrong or swaps_half_of_day(claim, lines):
            return Finding(score=0.0, fault="figure")
        if any(takes_wrong_column(*part) for part in parts) or mixes_rows(found, lines):
            return Finding(score=0.0, fault="cell")
        if fault := changed_in_copy(found, lines):
            return Finding(score=0.0, fault=fault)
        facts = fact_keys(found)
        new = {key for key in facts if not self._premises.mentions(key)}
        short = len(facts) <= SHORT_CLAIM and not claim.endswith(":")
        features = Features(
            words=len(facts),
            new_words=len(new),
            new_names=len(new & {word.key for word in found if word.kind == "name"}),
            held=sum(any(key in line.all_keys for line in lines) for key in facts),
            near_copy=is_near_copy(found, lines[0]),
            plain_addition=bool(new) and (short or retells(found, lines[0])),
        )
        if features.near_copy and any(word.key in self._premises for word in swapped_subject(found, lines[0])):
            return Finding(score=0.0, fault="name")
        if features.near_copy:
            lines = lines[:1]
        elif short and new:  # A line that was picked for one stray word would only muddle the model.
            lines = list(_worth_citing(found, lines))
        if lines[0].language != "en" or detect_language(claim) != "en":
            return Finding(score=score_by_words(features), lines=_worth_citing(found, lines))
        return _Undecided(_premise(facts, lines), plain(claim), features, _worth_citing(found, lines))

    def _read(self, claim: str, cited: Sequence[int]) -> tuple[list[Word], list[Line]]:
        """One sentence is too short to tell its language, so it is read in whichever one the passages know best."""
        readings = [words(claim, language) for language in self._premises.languages] or [[]]
        found = max(readings, key=lambda reading: sum(word.key in self._premises for word in reading))
        return found, self._premises.relevant_to(found, cited)

    def _lacks_figure(self, found: Sequence[Word], lines: Sequence[Line]) -> bool:
        # The figure in "Windows 10" is part of a name that the asker chose. It may be absent, but not contradicted.
        named = [(one.key, two.key) for one, two in pairwise(found) if one.kind == "name"]
        asked = {two for one, two in named if (one, two) in self._asked and not self._premises.has_figure_after(one)}
        figures = {word.key for word in found if word.kind == "figure"} - asked
        return any(all(figure not in line.all_keys for line in lines) for figure in figures)


def _unmarked(sentence: str, context: str) -> str:
    """An attribution in words, such as "(passage 2)", is left for `claim_in`, which knows more forms of it."""
    markers = find_markers(sentence, [context])
    return without_markers(sentence, [marker for marker in markers if not marker.is_worded])


def _sentences(answer: str) -> list[str]:
    spans: list[tuple[int, int]] = []
    for start, end in sentences(answer, detect_language(answer)):
        if spans and is_yes_or_no(answer[slice(*spans[-1])]):
            start = spans.pop()[0]
        spans.append((start, end))
    return [answer[start:end] for start, end in spans]


def _premise(facts: set[str], lines: Sequence[Line]) -> str:
    """The lines in their own order, as prose. A heading comes along when the claim leans on it."""
    kept: list[tuple[int, int, str]] = []
    room = PREMISE_CHARACTERS
    for line in lines:
        text = _row_as_prose(line) if line.cells else plain(line.text)
        if (facts & line.context_keys) - line.keys and line.heading:
            text = f"{line.heading[-PREMISE_CHARACTERS // 4 :]}: {text}"
        if not kept or len(text) <= room:
            kept.append((line.passage, line.start, text))
            room -= len(text)
    return " ".join(text for _, _, text in sorted(kept))


def _row_as_prose(row: Line) -> str:
    return ", ".join(f"{cell.column} is {cell.text}" for cell in row.cells if cell.text) + "."


def _worth_citing(claim: Sequence[Word], lines: Sequence[Line]) -> tuple[Line, ...]:
    """The best line, and each other that brings a figure, a name, or more than one stray word."""
    cited: list[Line] = []
    wanted = {word for word in claim if word.kind in ("figure", "name", "content")}
    for line in lines:
        brought = {word for word in wanted if word.key in line.all_keys}
        if not cited or len(brought) > 1 or any(word.kind != "content" for word in brought):
            cited.append(line)
            wanted -= brought
    return tuple(cited)
