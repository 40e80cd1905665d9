"""Weigh each unit of the best hits as an answer to the question.

Three witnesses are heard, for each fails in its own way. The reader finds the words that answer, but only in English
prose and for a plain question of fact. The cross-encoder knows what a sentence is about, but not whether it answers.
Shared terms work in any language, but miss a paraphrase.
"""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

import numpy as np

from openbook._answer.quoting.question import Question
from openbook._document.outline import Outline, Unit
from openbook._errors import OpenbookError
from openbook._models.embedders import Encoder
from openbook._models.reader import Reader
from openbook._protocols import Reranker
from openbook._text.terms import terms
from openbook._types import Hit

HITS_READ = 3  # By the reader, which takes most of the time.
SHORTLIST = 10  # Units shown to the cross-encoder or the embedder.
JUDGED_CHARACTERS = 700  # Of one unit. Only code and wide rows are longer.
NO_SPAN = -12.0  # The margin of a unit that the reader did not point at: about the least that it gives.
NO_SPAN_OUTSIDE_PROSE = -2.0  # The reader seldom points at a row or an item, even the right one.

_SIGNPOST = re.compile(r"(?:For (?:more |further )?(?:information|details)|To learn more)\b.*\bsee\b|See\b")


@dataclass(frozen=True, kw_only=True, slots=True)
class Witnesses:
    """A model that is None does not know this language, or gives scores on a scale that we don't know."""

    reader: Reader | None
    cross_encoder: Reranker | None
    embedder: Encoder
    language: str


@dataclass(frozen=True, kw_only=True, slots=True)
class Evidence:
    """`own` holds the unit's terms; `near` adds its lead's and headings'; `around` adds those of its whole hit."""

    hit: Hit
    rank: int
    outline: Outline
    unit: Unit
    own: frozenset[str]
    near: frozenset[str]
    around: frozenset[str]
    margin: float | None = None  # The reader's, for `span`.
    span: str = ""
    relevance: float | None = None  # The cross-encoder's logit.
    likeness: float = 0.0  # The embedder's cosine, in standard deviations from the shortlist's mean.

    @property
    def is_prose(self) -> bool:
        """Whether it is the kind of text that the reader was trained on, so that its silence means something."""
        return self.unit.kind == "sentence" and not self.unit.announces

    @property
    def place(self) -> str:
        return " > ".join(self.outline.headings(self.unit.block))

    @property
    def in_context(self) -> str:
        lead = f"{self.unit.lead.text} " if self.unit.lead and self.unit.kind != "row" else ""
        return f"{self.place}\n{lead}{self.unit.text[:JUDGED_CHARACTERS]}"


def collect(hits: Sequence[Hit], outlines: Sequence[Outline], language: str) -> list[Evidence]:
    """Every unit of the hits, once, in the order of the hits."""
    found: dict[tuple[str, int], Evidence] = {}
    for rank, (hit, outline) in enumerate(zip(hits, outlines, strict=True)):
        whole = frozenset(terms(hit.text, language))
        for unit in outline.units(hit.start, hit.end):
            own = frozenset(terms(unit.text, language))
            context = [hit.document, *outline.headings(unit.block), unit.lead.text if unit.lead else ""]
            near = own.union(terms(" ".join(context), language))
            evidence = Evidence(hit=hit, rank=rank, outline=outline, unit=unit, own=own, near=near, around=near | whole)
            found.setdefault((hit.document, unit.start), evidence)
    return list(found.values())


def weigh(question: Question, found: Sequence[Evidence], witnesses: Witnesses) -> list[Evidence]:
    """The likeliest units, best first."""
    shortlist = sorted(found, key=lambda one: -_overlap(question, one))[:SHORTLIST]
    if witnesses.reader and question.form in ("fact", "several"):
        listed = {(one.rank, one.unit.start) for one in shortlist}
        # A table's other rows would only cost time.
        legible = [
            one for one in found if one.unit.kind in ("sentence", "item") or (one.rank, one.unit.start) in listed
        ]
        read = _read(question, legible, witnesses.reader)
        shortlist = [one for one in read if (one.rank, one.unit.start) in listed or (one.margin or 0) > 0]
    # The search went on without a model that is down, and has warned of it. So can this.
    with suppress(OpenbookError):
        shortlist = _judged(question, shortlist, witnesses) if shortlist else []
    return sorted(shortlist, key=lambda one: -merit(question, one))


def merit(question: Question, one: Evidence) -> float:
    """Orders the units of one question. The weights were set by hand; halving or doubling one changes little."""
    pointed = max(one.margin or 0.0, NO_SPAN if one.is_prose else NO_SPAN_OUTSIDE_PROSE)
    only_points_elsewhere = bool(_SIGNPOST.match(one.unit.text))
    judged = 0.3 * pointed + 0.35 * (one.relevance or 0.0) + one.likeness
    return judged + 3 * _overlap(question, one) - 2 * only_points_elsewhere


def _overlap(question: Question, one: Evidence) -> float:
    """What can be told without a model."""
    own, near, around = (question.coverage(present) for present in (one.own, one.near, one.around))
    focused = len(question.focus & one.own) / len(question.focus) if question.focus else 0.0
    return 0.3 * own + 0.3 * near + 0.4 * around + focused - 0.08 * math.log2(1 + one.rank)


def _read(question: Question, found: Sequence[Evidence], reader: Reader) -> list[Evidence]:
    """The same units, with the reader's best span in each. It sees a hit whole, so that it can follow a pronoun."""
    groups = [list(group) for _, group in groupby(found, key=lambda one: one.rank)]
    passages = [[f"{group[0].place}.", *(_as_prose(one.unit) for one in group)] for group in groups[:HITS_READ]]
    texts = [" ".join(parts) for parts in passages]
    read = []
    for group, parts, text, spans in zip(groups, passages, texts, reader.read(question.text, texts), strict=False):
        starts = list(accumulate(len(part) + 1 for part in parts))
        for one, start, end in zip(group, starts, starts[1:], strict=False):
            best = next((span for span in spans if start <= span.start < end), None)
            span = text[best.start : best.end] if best else ""
            read.append(replace(one, margin=best.margin if best else NO_SPAN, span=span))
    return [*read, *(replace(one, margin=NO_SPAN) for group in groups[HITS_READ:] for one in group)]


def _as_prose(unit: Unit) -> str:
    return f"{unit.text}." if unit.text[-1].isalnum() else unit.text


def _judged(question: Question, shortlist: Sequence[Evidence], witnesses: Witnesses) -> list[Evidence]:
    texts = [one.in_context for one in shortlist]
    if witnesses.cross_encoder:
        logits = witnesses.cross_encoder.rerank(question.text, texts)
        return [replace(one, relevance=logit) for one, logit in zip(shortlist, logits, strict=True)]
    likeness = _likeness(question.text, texts, witnesses.embedder)
    return [replace(one, likeness=value) for one, value in zip(shortlist, likeness, strict=True)]


def _likeness(question: str, texts: Sequence[str], embedder: Encoder) -> list[float]:
    """Each embedder has its own range of cosines, so only their spread is used."""
    vectors = embedder.embed(texts)
    cosines = vectors @ embedder.embed([question], query=True)[0] / np.maximum(np.linalg.norm(vectors, axis=1), 1e-9)
    return [float(value) for value in (cosines - cosines.mean()) / max(float(cosines.std()), 1e-6)]
