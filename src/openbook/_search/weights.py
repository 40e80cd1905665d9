"""Favour the sources that the owner has given more weight."""

from openbook._catalog import sources
from openbook._search.fusion import Scores
from openbook._search.visible import Visible


def weights_of(scores: Scores, visible: Visible) -> Scores:
    """For each chunk. Empty when they all weigh the same."""
    if not (by_source := sources.weights(visible.db)):
        return {}
    source_of = sources.of_versions(visible.db, {visible.rows[chunk].version_id for chunk in scores})
    weights = {chunk: by_source.get(source_of[visible.rows[chunk].version_id], 1.0) for chunk in scores}
    return weights if len(set(weights.values())) > 1 else {}


def weighted(scores: Scores, weights: Scores, *, floor: float) -> Scores:
    """Multiply each score's height above `floor`.

    The best keeps the best's score, for the reranker's say and the reader's confidence are fitted to that scale.
    """
    if not weights:
        return scores
    raised = {chunk: (score - floor) * weights[chunk] for chunk, score in scores.items()}
    scale = (max(scores.values()) - floor) / (max(raised.values()) or 1.0)
    return {chunk: floor + scale * score for chunk, score in raised.items()}
