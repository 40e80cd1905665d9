"""Answer with no LLM: quote the sentence around the reader's best span."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from openbook._answer.shelf import Shelf
from openbook._models.embedders import Encoder
from openbook._models.reader import Reader
from openbook._protocols import Reranker
from openbook._text.sentences import sentences
from openbook._types import Hit, Message, Problem

HITS_READ = 3
LEAST_MARGIN = 3.0  # Over "no answer". Anything from 2 to 6 did about as well on SQuAD 2.0.


@dataclass(frozen=True, slots=True)
class Quote:
    """`start` and `end` are offsets in the document's text."""

    hit: Hit
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Extraction:
    quotes: tuple[Quote, ...] = ()
    confidence: float = 0.0
    refusal: str | None = None
    warnings: tuple[Problem, ...] = ()


def extract(
    question: str,
    *,
    hits: Sequence[Hit],
    shelf: Shelf,
    history: Sequence[Message],
    reader: Reader,
    embedder: Encoder,
    reranker: Reranker | None,
    language: str,
) -> Extraction:
    read = hits[:HITS_READ]
    found = reader.read(question, [hit.text for hit in read])
    spans = [(span, hit) for hit, spans in zip(read, found, strict=True) for span in spans]
    if not spans:
        return Extraction(refusal="declined")
    span, hit = max(spans, key=lambda pair: pair[0].margin)
    confidence = 1 / (1 + math.exp((LEAST_MARGIN - span.margin) / LEAST_MARGIN))
    if span.margin < LEAST_MARGIN:
        return Extraction(confidence=confidence, refusal="declined")
    touched = [(start, end) for start, end in sentences(hit.text, language) if start < span.end and end > span.start]
    start, end = (touched[0][0], touched[-1][1]) if touched else (span.start, span.end)
    return Extraction((Quote(hit, hit.start + start, hit.start + end, hit.text[start:end]),), confidence)
