"""The second stage: a model reads the question together with each of the leading chunks.

The built-in reranker is small, and alone it orders no better than the first stage. Their mistakes differ, so the
two scores are added. It takes nearly all of a search's time, so it reads only the chunks that could still win.
"""

import math
from collections.abc import Mapping, Sequence

from openbook._catalog import reading
from openbook._errors import OpenbookError
from openbook._protocols import Reranker
from openbook._search.fusion import Scores, ranked, standardized, weighted_sum
from openbook._search.visible import Visible
from openbook._settings import ENGLISH_RERANKER

FEWEST = 5  # About what a context holds: their order matters even when the winner is plain.
CONTENDING = 0.6  # Of the leader's score. Reading the rest as well changed no practice set's result.
LOGIT_WEIGHT = 0.2  # Against the first stage's sum of evidence. Anything from 0.1 to 0.4 does as well.
USUAL_LEAD = 3.5  # That sum for a typical leader. Ranks and cosines span less, and the weight shrinks with them.
CHOSEN_WEIGHT = 2.0  # Whoever names another reranker expects it to have the last word.


def is_built_in(reranker: Reranker) -> bool:
    return getattr(reranker, "name", None) == ENGLISH_RERANKER


def reranked(
    question: str, first: Scores, visible: Visible, reranker: Reranker, labels: Mapping[int, str], *, most: int
) -> Scores:
    """`labels` holds words to put before the chunks of some versions."""
    order = ranked(first)
    heights = [score - min(0.0, order[-1][1]) for _, score in order]  # Distances come as negative scores.
    count = min(most, contenders(heights)) if is_built_in(reranker) else most
    top = dict(order[:count])
    rows = [visible.rows[chunk] for chunk in top]
    texts = reading.texts_of(visible.db, rows)
    passages = [labels.get(row.version_id, "") + row.lead + text for row, text in zip(rows, texts, strict=True)]
    judged = dict(zip(top, _judged(question, passages, reranker), strict=True))
    if is_built_in(reranker):
        blended = weighted_sum([(1.0, top), (LOGIT_WEIGHT * min(1.0, heights[0] / USUAL_LEAD), judged)])
    else:  # Its scale is unknown.
        blended = weighted_sum([(1.0, standardized(top)), (CHOSEN_WEIGHT, standardized(judged))])
    shift = min(blended.values()) - min(top.values()) - 1e-6  # The rest follow, in their first order.
    return blended | {chunk: score + shift for chunk, score in order[count:]}


def contenders(scores: Sequence[float]) -> int:
    """How many of these scores, best first, are near enough to the leader's to be worth reading."""
    return max(FEWEST, sum(score >= CONTENDING * scores[0] for score in scores))


def _judged(question: str, passages: list[str], reranker: Reranker) -> list[float]:
    returned = reranker.rerank(question, passages)
    try:
        scores = [float(score) for score in returned]
    except (TypeError, ValueError):
        scores = []
    if len(scores) != len(passages) or not all(map(math.isfinite, scores)):
        raise OpenbookError("The reranker must give one finite score for each text.", code="bad_scores")
    return scores
