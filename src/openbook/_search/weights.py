"""Favour the sources that the owner has given more weight, and those that the rest of the book would bury.

Among a hundred thousand tickets, some are always nearer to a question than the handbook's page is, by chance alone.
Yet a team asks its handbook far more often than that size suggests. So a small source gets a little weight for each
time that it is outnumbered. That costs the large ones little, since it has few passages to put before theirs.
"""

from collections.abc import Mapping

from openbook._catalog import sources
from openbook._search.fusion import Scores
from openbook._search.visible import Visible

PEERS = 10  # A source counts together with all that are at most this many times its size, so peers weigh the same.
FEWEST_CHUNKS = 1000  # They count as this many at least. In a book of that size, nothing is buried yet.
# A fifth more for each tenfold. At 0.12 handbooks gain 0.01 more of reciprocal rank, and a large source with a small
# one on its own subject loses up to 0.03 more.
RELIEF = 0.08


def weights_of(scores: Scores, visible: Visible) -> Scores:
    """For each chunk. Empty when they all weigh the same."""
    if not sources.are_several(visible.db):
        return {}
    source_of = sources.of_versions(visible.db, {visible.rows[chunk].version_id for chunk in scores})
    if len(found := set(source_of.values())) < 2:
        return {}
    given, sizes = sources.weights(visible.db), visible.source_sizes()
    by_source = {source: given.get(source, 1.0) * relief(sizes.get(source, 0), sizes) for source in found}
    if len(set(by_source.values())) < 2:
        return {}
    return {chunk: by_source[source_of[visible.rows[chunk].version_id]] for chunk in scores}


def relief(size: int, sizes: Mapping[int, int]) -> float:
    """For a source of this many chunks. One with none is searched as it once was, and gets none."""
    together = sum(other for other in sizes.values() if other <= PEERS * size)
    return float(max(1.0, sum(sizes.values()) / max(together, FEWEST_CHUNKS)) ** RELIEF) if size else 1.0


def weighted(scores: Scores, weights: Scores, *, floor: float) -> Scores:
    """Multiply each score's height above `floor`.

    The best keeps the best's score, for the reranker's say and the reader's confidence are fitted to that scale.
    """
    if not weights:
        return scores
    raised = {chunk: (score - floor) * weights[chunk] for chunk, score in scores.items()}
    scale = (max(scores.values()) - floor) / (max(raised.values()) or 1.0)
    return {chunk: floor + scale * score for chunk, score in raised.items()}
