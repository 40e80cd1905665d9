"""Choose the correction, if any, that was written for a question.

Each step is dearer than the last, and sees fewer: the same words; the nearest vectors; the small ranker, which turns
away what is on another subject; and the reading model. The last two read English only, so
other languages have a stricter test of their own.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from openbook._answer.correcting import multilingual, signals
from openbook._catalog.corrections import Row
from openbook._errors import OpenbookError
from openbook._models.embedders import Encoder
from openbook._models.entailment import Entailment
from openbook._models.reader import Reader
from openbook._protocols import Vectors
from openbook._question.question import Question
from openbook._text.folding import compatible

# These were set on the fitting wordings of `benchmarks/corrections.py`.
NEAREST, READ = (
    8,
    2,
)  # Among some thirty corrections, the embedder puts a wording's own first or second 98 times in 100.
LEAST_RELEVANCE = -11.0  # The ranker's logit. It stops 2 wordings in 100, and over half of the nearest wrong ones.


class Matcher:
    def __init__(self, embedder: Encoder, reader: Reader, entailment: Entailment) -> None:
        self._embedder, self._reader, self._entailment = embedder, reader, entailment
        self._multilingual = multilingual.Multilingual(entailment)
        self._vectors: dict[int, Vectors] = {}  # By the time of a version, which no other has.

    def best(self, question: Question, rows: Sequence[Row], mended: Callable[[str], str]) -> tuple[Row, float] | None:
        """`rows` are newest first. `mended` gives a corrected question the spelling help that this one has had."""
        asked = in_full(question)
        wordings = [plain(asked)] + ([] if question.focus or question.carried else [plain(question.typed)])
        if exact := next((row for row in rows if plain(row.question) in wordings), None):
            return exact, 1.0
        if question.language != "en":
            likely = self._in_another_language(asked, question.language, rows, mended)
        else:
            likely = self._in_english(asked, rows, mended) if signals.is_english(asked) else []
        if not likely:
            return None
        likelihood, wording = max(likely)
        # One question may have a correction for each of several audiences. Whoever is in both gets the newest.
        return next(row for row in rows if plain(row.question) == wording), min(likelihood, 0.99)

    def _in_another_language(
        self, asked: str, language: str, rows: Sequence[Row], mended: Callable[[str], str]
    ) -> list[tuple[float, list[str]]]:
        likely = []
        with suppress(OpenbookError):  # With no way to fetch its models, the documents still answer.
            for row in self._nearest(asked, rows)[:READ]:
                if likeness := self._multilingual.likeness(asked, mended(row.question), language):
                    likely.append((likeness * multilingual.LIKELIHOOD, plain(row.question)))
        return likely

    def _in_english(
        self, asked: str, rows: Sequence[Row], mended: Callable[[str], str]
    ) -> list[tuple[float, list[str]]]:
        known = ((row, mended(row.question)) for row in self._nearest(asked, rows) if signals.is_english(row.question))
        likely = []
        for row, text in islice((pair for pair in known if not signals.surely_differ(asked, pair[1])), READ):
            if self._reader.rank(asked, [as_passage(row.question, row.answer)])[0] >= LEAST_RELEVANCE:
                likelihood = signals.likelihood(
                    signals.compared(asked, text, row.answer, self._reader, self._entailment)
                )
                likely += [(likelihood, plain(row.question))] if signals.is_likely(asked, text, likelihood) else []
        return likely

    def _nearest(self, asked: str, rows: Sequence[Row]) -> Sequence[Row]:
        if len(rows) <= READ:
            return rows
        new = [row for row in rows if row.since not in self._vectors]
        try:
            made = np.asarray(self._embedder.embed([asked, *(row.question for row in new)], query=True))
        except OpenbookError:  # The search has warned that the embedder is missing.
            scores = self._reader.rank(asked, [row.question for row in rows])
        else:
            made = made / np.maximum(np.linalg.norm(made, axis=1, keepdims=True), 1e-9)
            self._vectors |= {row.since: vector for row, vector in zip(new, made[1:], strict=True)}
            scores = [float(self._vectors[row.since] @ made[0]) for row in rows]
        return [rows[at] for at in np.argsort(scores)[::-1][:NEAREST]]


def in_full(question: Question) -> str:
    """A follow-up with what it takes from earlier turns."""
    if not (question.earlier and (question.focus or question.carried or question.named)):
        return question.text
    names = " ".join(one.name for one in question.named if one.name.casefold() not in question.with_story.casefold())
    return f"{names}: {question.with_story}" if names else question.with_story


def as_passage(question: str, answer: str) -> str:
    return f"{question} {answer[:500]}"


def plain(text: str) -> list[str]:
    """Less its case and punctuation. Signs stay, so that C++ is not C#."""
    return re.findall(r"[^\s,.?!\"¿¡。、]+", re.sub("['’]", "", compatible(text).casefold()))
