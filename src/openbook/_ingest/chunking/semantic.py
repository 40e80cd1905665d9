"""Find where the subject changes, by comparing the sentences before each place with those after it.

This is TextTiling (Hearst, Computational Linguistics, 1997) with embeddings in place of word counts.
It embeds every sentence, and so about doubles the time that indexing takes.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from openbook._document.sentences import prose_sentences
from openbook._document.structure import Structure
from openbook._ingest.chunking.parts import Part
from openbook._ingest.chunking.ruler import Ruler
from openbook._protocols import Vectors

NEIGHBOURS = 3  # Sentences on each side. One alone is too often an aside.
FEWEST = 2  # On each side, at the ends of a part.
DEVIATIONS = 0.5  # How far above the part's mean a distance must be: Hearst's cut-off.
BATCH = 1000  # Sentences compared at once, which bounds the memory.
SENTENCE_TOKENS = 64  # Enough to tell a sentence's subject.


def by_subject(
    part: Part,
    *,
    ruler: Ruler,
    structure: Structure,
    language: str,
    shortest: int,
    embed: Callable[[Sequence[str]], Vectors],
) -> Iterator[Part]:
    """The part, divided at each change of subject that leaves `shortest` tokens on both sides."""
    spans = (
        span
        for block in structure.blocks_between(part.body, part.end)
        if block.kind == "paragraph"
        for span in prose_sentences(ruler.text, max(block.start, part.body), min(block.end, part.end), language)
    )
    start, body = part.start, part.body
    while len(batch := list(islice(spans, BATCH))) >= 2 * FEWEST:
        vectors = embed([ruler.text[first : min(last, ruler.ahead(first, SENTENCE_TOKENS))] for first, last in batch])
        for place in _changes(vectors):
            change = batch[place][0]
            if min(ruler.tokens(body, change), ruler.tokens(change, part.end)) >= shortest:
                yield Part(start, change, body)
                start = body = change
    yield Part(start, part.end, body)


def _changes(vectors: Vectors) -> list[int]:
    """The sentences that begin a new subject: peaks of the distance between what precedes and what follows."""
    import numpy as np

    places = range(FEWEST, len(vectors) - FEWEST + 1)
    before = np.array([vectors[max(place - NEIGHBOURS, 0) : place].sum(axis=0) for place in places])
    after = np.array([vectors[place : place + NEIGHBOURS].sum(axis=0) for place in places])
    lengths = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
    distances = 1 - (before * after).sum(axis=1) / np.maximum(lengths, 1e-12)
    threshold = distances.mean() + DEVIATIONS * distances.std()
    return [
        place
        for index, place in enumerate(places)
        if distances[index] > threshold and distances[index] == distances[max(index - 2, 0) : index + 3].max()
    ]
