"""An extractive reader points at the words of a passage that answer a question.

The model scores each token as the answer's start and as its end. It was trained to point at its first marker when
there is no answer (SQuAD 2.0), so a span's margin over that marker says how sure it is.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from openbook._models.local import LocalModel
from openbook._models.tokens import windows
from openbook._protocols import Vectors

READER = "deepset/tinyroberta-squad2"
SPANS = 5  # Given for each passage.
_RUN_TOKENS = 380  # The model was trained on runs of 384, markers included.
_QUESTION_TOKENS = 128
_SPAN_TOKENS = 60  # Twice the usual limit for SQuAD, whose answers are shorter than a manual's.
_ENDS = 20  # Starts and ends that are paired up, as in BERT's own SQuAD script.


class Span(NamedTuple):
    """`start` and `end` count code points. A `margin` above 0 means that the model prefers it to no answer."""

    start: int
    end: int
    margin: float


class Reader:
    def __init__(self) -> None:
        self._model = LocalModel(READER)

    def load(self) -> None:
        self._model.network("spans")
        self._model.vocabulary()

    def read(self, question: str, passages: Sequence[str]) -> list[list[Span]]:
        """For each passage its best spans, which don't overlap, best first. A blank passage has none."""
        if not passages:
            return []
        vocabulary = self._model.vocabulary()
        room = min(vocabulary.room(2), _RUN_TOKENS)
        asked = vocabulary.ids(question)[: min(_QUESTION_TOKENS, room // 2)]
        first = vocabulary.markers_before(1, of=2) + len(asked)
        encoded = [(encoding.ids, encoding.offsets) for encoding in map(vocabulary.encode, passages)]
        parts = [
            (number, ids[window], offsets[window])
            for number, (ids, offsets) in enumerate(encoded)
            for window in windows(len(ids), room - len(asked))
            if ids
        ]
        found: list[list[Span]] = [[] for _ in passages]
        scores = self._model.network("spans").run(vocabulary.run(asked, ids) for _, ids, _ in parts)
        for (number, ids, offsets), rows in zip(parts, scores, strict=True):
            found[number] += _spans(rows[first : first + len(ids)], float(rows[0].sum()), offsets)
        return [_best_apart(spans, passage) for spans, passage in zip(found, passages, strict=True)]


def _spans(rows: Vectors, no_answer: float, offsets: Sequence[tuple[int, int]]) -> list[Span]:
    starts, ends = (np.argsort(-rows[:, side], kind="stable")[:_ENDS].tolist() for side in (0, 1))
    return [
        Span(offsets[start][0], offsets[end][1], float(rows[start, 0] + rows[end, 1]) - no_answer)
        for start in starts
        for end in ends
        if 0 <= end - start < _SPAN_TOKENS
    ]


def _best_apart(spans: list[Span], passage: str) -> list[Span]:
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: -span.margin):
        words = passage[span.start : span.end]
        start = span.end - len(words.lstrip())
        end = start + len(words.strip())
        if start < end and all(end <= other.start or other.end <= start for other in kept):
            kept.append(Span(start, end, span.margin))
            if len(kept) == SPANS:
                break
    return kept
