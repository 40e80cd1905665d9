"""The second stage: a model reads the question together with each of the leading chunks.

The built-in reranker is small, and alone it orders no better than the first stage. Their mistakes differ, so the
two scores are added. It takes nearly all of a search's time, so it reads only the chunks that could still win.
A search reads the first two, and then those that a perfect logit would lift above both. An answer weighs its leading
hits by their scores, so it has every contender read.

A high logit is surer than a low one: among chunks that all answer, it tells the one that answers best. So in a
search it has more say there. An answer goes without, since its reader judges each sentence anew.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from openbook._catalog import reading
from openbook._document.sections import without_table_header
from openbook._errors import OpenbookError
from openbook._protocols import Reranker
from openbook._search.fusion import Scores, ranked, standardized, weighted_sum
from openbook._search.visible import Visible
from openbook._settings import ENGLISH_RERANKER
from openbook._trace import Stage

FEWEST = 5  # About what a context holds: their order matters even when the winner is plain.
CONTENDING = 0.6  # Of the leader's score. Reading the rest as well changed no practice set's result.
AT_FIRST = 2
PERFECT_LOGIT = 10.0  # One practice question in 900 gets another winner. At 8, one set finds 0.02 less evidence.
OF_ONE_TABLE = 3  # Chunks. The only value that was tried, on FinanceBench.
LOGIT_WEIGHT = 0.2  # Against the first stage's sum of evidence. Anything from 0.1 to 0.4 does as well.
SURE_LOGIT, SURE_WEIGHT = 2.0, 2.0  # What lies above the first counts this much more. A bar of 0 to 4 does as well.
USUAL_LEAD = 3.5  # That sum for a typical leader. Ranks and cosines span less, and the weight shrinks with them.
CHOSEN_WEIGHT = 2.0  # Whoever names another reranker expects it to have the last word.


def is_built_in(reranker: Reranker) -> bool:
    return getattr(reranker, "name", None) == ENGLISH_RERANKER


def reranked(
    question: str,
    first: Scores,
    visible: Visible,
    reranker: Reranker,
    labels: Mapping[int, str],
    *,
    most: int,
    also: Sequence[int],
    weights: Scores,
    for_answers: bool,
    stage: Stage,
) -> Scores:
    """`labels` holds words to put before the chunks of some versions. `also` are read besides the leaders."""
    order = ranked(first)
    heights = [score - min(0.0, order[-1][1]) for _, score in order]  # Distances come as negative scores.
    count = min(most, contenders(heights)) if is_built_in(reranker) else most
    waiting = [chunk for chunk, _ in _tables_thinned(order, visible)[:count]]

    def read(chunks: Sequence[int]) -> dict[int, float]:
        rows = [visible.rows[chunk] for chunk in chunks]
        texts = reading.texts_of(visible.db, rows)
        passages = [labels.get(row.version_id, "") + row.lead + text for row, text in zip(rows, texts, strict=True)]
        return dict(zip(chunks, _judged(question, passages, reranker), strict=True))

    at_first = AT_FIRST if is_built_in(reranker) and not for_answers else count
    judged = read(list(dict.fromkeys([*waiting[:at_first], *also])))
    weight = LOGIT_WEIGHT * min(1.0, heights[0] / USUAL_LEAD)
    to_beat = max(first[chunk] + weight * logit for chunk, logit in judged.items())
    waiting = [chunk for chunk in waiting if chunk not in judged]
    if hopeful := sum(first[chunk] + weight * PERFECT_LOGIT > to_beat for chunk in waiting):
        judged |= read(waiting[: hopeful + hopeful % 2])  # A second core reads the odd one's neighbour for nothing.
    top = {chunk: first[chunk] for chunk in judged}
    stage.details["read"] = len(top)
    if is_built_in(reranker):
        sure = {} if for_answers else {chunk: max(0.0, logit - SURE_LOGIT) for chunk, logit in judged.items()}
        blended = weighted_sum([(1.0, top), (weight, judged), (weight * SURE_WEIGHT, sure)])
    else:  # Its scale is unknown.
        doublings = {chunk: math.log2(weights.get(chunk, 1.0)) for chunk in top}
        say = weighted_sum([(1.0, standardized(judged)), (1.0, doublings)])
        blended = weighted_sum([(1.0, standardized(top)), (CHOSEN_WEIGHT, say)])
    rest = {chunk: score for chunk, score in order if chunk not in top}  # They follow, in their first order.
    shift = min(blended.values()) - max([min(top.values()), *rest.values()]) - 1e-6
    return blended | {chunk: score + shift for chunk, score in rest.items()}


def _tables_thinned(order: list[tuple[int, float]], visible: Visible) -> list[tuple[int, float]]:
    """A long table's chunks are all much alike. Past its best few they wait, or they would take every turn."""
    seen: Counter[tuple[int, str]] = Counter()

    def waits(chunk: int) -> bool:
        row = visible.rows[chunk]
        seen[row.version_id, row.section] += without_table_header(row.section) != row.section
        return seen[row.version_id, row.section] > OF_ONE_TABLE

    return sorted(order, key=lambda pair: waits(pair[0]))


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
