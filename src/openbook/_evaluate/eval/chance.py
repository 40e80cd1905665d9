"""How much of a score is chance: intervals for one run, and a paired test for two."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean, pvariance
from typing import Literal

import numpy as np

from openbook._evaluate.eval.metrics import LOWER_IS_BETTER
from openbook._evaluate.results import Change, Interval

ALPHA = 0.05
_Z = 1.96
_EXACT_QUESTIONS = 14  # Up to here, every way of swapping is tried.
_BLOCKS, _DRAWS = 40, 500  # 20,000 random swaps put p within 0.003 of the truth near 0.05.
_TINY = 1e-9

Pairs = Mapping[str, tuple[float, float]]  # Each question's score, before and after.


def interval(scores: Sequence[float]) -> Interval:
    """For scores from 0 to 1. Two imagined failures and two successes are added first (Agresti and Coull, 1998).

    So five right answers out of five don't pass for certainty, as they do with a bootstrap.
    """
    padded = [*scores, 0.0, 0.0, 1.0, 1.0]
    centre, mean = fmean(padded), fmean(scores)
    reach = _Z * math.sqrt(pvariance(padded) / len(padded))
    low, high = max(0.0, min(centre - reach, mean)), min(1.0, max(centre + reach, mean))
    return Interval(low=low, high=high, questions=len(scores))


def changes(metrics: Mapping[str, Pairs]) -> tuple[Change, ...]:
    """A one-sided randomisation test: if nothing had changed, each question's two scores could as well be swapped.

    Each metric is held against the largest change that any of them shows under a swap (Westfall and Young, 1993).
    So watching many metrics gives no more false alarms than watching one.
    """
    gains = {
        metric: {
            key: (after - before) * (-1 if metric in LOWER_IS_BETTER else 1) for key, (before, after) in pairs.items()
        }
        for metric, pairs in metrics.items()
    }
    moved = sorted({key for gained in gains.values() for key, gain in gained.items() if abs(gain) > _TINY})
    table = np.array([[gained.get(key, 0.0) for gained in gains.values()] for key in moved]).reshape(-1, len(gains))
    table /= np.maximum(np.linalg.norm(table, axis=0), _TINY)
    extremes = _largest_under_swaps(table)
    found = []
    for (metric, pairs), observed in zip(metrics.items(), table.sum(axis=0), strict=True):
        p = max(float(np.mean(extremes >= abs(observed) - _TINY)), 1 / len(extremes)) if abs(observed) > _TINY else 1.0
        verdict: Literal["better", "worse", "noise"] = "noise" if p >= ALPHA else "better" if observed > 0 else "worse"
        order = sorted(gains[metric].items(), key=lambda pair: -abs(pair[1]))
        found.append(
            Change(
                metric=metric,
                before=fmean(before for before, _ in pairs.values()),
                after=fmean(after for _, after in pairs.values()),
                p=p,
                verdict=verdict,
                won=tuple(key for key, gain in order if gain > _TINY),
                lost=tuple(key for key, gain in order if gain < -_TINY),
            )
        )
    return tuple(found)


def _largest_under_swaps(table: np.ndarray) -> np.ndarray:
    count = len(table)
    if count <= _EXACT_QUESTIONS:
        swaps = (np.arange(2**count)[:, None] >> np.arange(count)) & 1
        return np.asarray(((2 * swaps - 1) @ table).max(axis=1))
    random = np.random.default_rng(0)  # Seeded, so a gate gives the same verdict each time.
    blocks = (2 * random.integers(2, size=(_DRAWS, count), dtype=np.int8) - 1 for _ in range(_BLOCKS))
    return np.concatenate([(signs @ table).max(axis=1) for signs in blocks])
