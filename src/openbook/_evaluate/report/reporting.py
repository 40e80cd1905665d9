"""`report`: what the stored traces show, taken together."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import median

from openbook._catalog import facts, traces
from openbook._catalog.traces import TraceRow
from openbook._errors import UsageError
from openbook._evaluate.output import exports, summaries
from openbook._evaluate.report.browsing import is_uncounted, known_cost
from openbook._evaluate.results import (
    Latency,
    Report,
    WeakQuestion,
)
from openbook._scope import Time, iso_time, start_of
from openbook._text.amounts import counted
from openbook._types import Problem
from openbook._wiring import Wiring

STORAGE_PRICE = 0.10  # Dollars for a GB and month: a round figure for a cloud's block storage.
_DAY = 86_400_000_000  # In microseconds.
_COUNTS = ("searches", "asks", "answered", "refused", "unsure", "failed", "upvoted", "downvoted")
_REASONS = ("downvoted", "refused", "unsure")  # The gravest first.
_ORDER = ("keyword", "vector", "fuse", "rerank", "follow", "query", "context", "draft", "check", "search", "ask")


def report(wiring: Wiring, *, since: Time | None, storage_price: float | None, html: exports.Target) -> Report:
    from openbook._evaluate.report.topics import by_topic

    price = STORAGE_PRICE if storage_price is None else storage_price
    if not isinstance(price, int | float) or not 0 <= price < math.inf:
        raise UsageError(f"The storage price is in dollars for a GB and month, not {price!r:.40}.", code="bad_argument")
    exports.check_targets(files=[html])
    store, settings, ledger = wiring.store, wiring.settings(), _Ledger()
    wiring.recorder.flush()
    with store.reading() as db:
        for row in traces.since(db, start_of(since)):
            ledger.add(row)
        embedded, paid = int(facts.get(db, "tokens embedded", 0)), facts.get(db, "embedding cost", 0.0)
    embedder, size = wiring.embedder(settings), store.size()
    topics, warnings = by_topic(weak_questions(ledger.weak), embedder, settings.language or "en")
    if not settings.traces_keep:
        warnings.append(Problem(code="tracing_off", message="Tracing is off. Set traces.keep to record questions."))
    if uncounted := ledger.counts["uncounted"]:
        message = f"The cost leaves out {counted(uncounted, 'LLM call')} that broke off and reported no tokens."
        warnings.append(Problem(code="cost_incomplete", message=message))
    priced = embedder.cost(1) is not None and ledger.costs["embedding"] is not None
    result = Report(
        first=iso_time(min(ledger.moments)) if ledger.moments else None,
        last=iso_time(max(ledger.moments)) if ledger.moments else None,
        counts={name: ledger.counts[name] for name in _COUNTS},
        latency={name: _latency(ledger.seconds[name]) for name in sorted(ledger.seconds, key=_place)},
        tokens={"embedding": embedded + ledger.tokens["embedding"]}
        | {name: ledger.tokens[name] for name in ("input", "output")},
        costs={
            "embedding": paid + ledger.costs["embedding"] if priced else None,
            "storage": size / 1e9 * price,
            "generation": ledger.costs["generation"],
        },
        bytes=size,
        topics=topics,
        warnings=tuple(warnings),
    )
    exports.write_page(html, "Report", summaries.of_report(result))
    return result


def weakness(row: TraceRow) -> WeakQuestion | None:
    """A user's verdict outranks the book's own confidence."""
    body = row.body
    reason = f"{row.verdict}voted" if row.verdict else traces.outcome_of(body)
    if reason not in _REASONS:
        return None
    return WeakQuestion(question=body["question"], reason=reason, times=1, trace=row.id, comment=row.comment)


def weak_questions(newest_first: Iterable[WeakQuestion]) -> list[WeakQuestion]:
    """Each wording once, the most asked first."""
    distinct: dict[str, WeakQuestion] = {}
    for weak in newest_first:
        key = wording_of(weak)
        if known := distinct.get(key):
            gravest = min(known, weak, key=lambda one: (_REASONS.index(one.reason), not one.comment))
            weak = replace(gravest, times=known.times + 1)
        distinct[key] = weak
    return sorted(distinct.values(), key=lambda weak: -weak.times)


def wording_of(weak: WeakQuestion) -> str:
    return " ".join(weak.question.casefold().split()).rstrip("?")


class _Ledger:
    """Sums over traces, which pass through one at a time."""

    def __init__(self) -> None:
        self.moments: list[int] = []
        self.counts: Counter[str] = Counter()
        self.tokens: Counter[str] = Counter()
        self.costs: dict[str, float | None] = {"embedding": 0.0, "generation": 0.0}
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.weak: list[WeakQuestion] = []

    def add(self, row: TraceRow) -> None:
        body = row.body
        self.moments.append(row.started)
        self.counts["asks" if body["kind"] == "ask" else "searches"] += 1
        outcome = traces.outcome_of(body)
        self.counts.update({outcome, "answered" if outcome == "unsure" else outcome})
        self.counts.update(upvoted=int(row.verdict == "up"), downvoted=int(row.verdict == "down"))
        self.weak += filter(None, [weakness(row)])
        spent: dict[str, float] = defaultdict(float, {body["kind"]: body["seconds"]})
        for stage in body["stages"]:
            spent[stage["name"]] += stage["seconds"]  # A comparison searches more than once.
            line = "embedding" if stage["name"] == "vector" else "generation"
            self.tokens["embedding" if line == "embedding" else "input"] += stage["input_tokens"]
            self.tokens["output"] += stage["output_tokens"]
            self.counts["uncounted"] += is_uncounted(stage)
            so_far, cost = self.costs[line], known_cost(stage)
            self.costs[line] = None if so_far is None or cost is None else so_far + cost
        for name, seconds in spent.items():
            self.seconds[name].append(seconds)


def _place(name: str) -> int:
    return _ORDER.index(name) if name in _ORDER else len(_ORDER)


def _latency(seconds: Sequence[float]) -> Latency:
    ordered = sorted(seconds)
    return Latency(questions=len(ordered), median=median(ordered), p95=ordered[math.ceil(0.95 * len(ordered)) - 1])
