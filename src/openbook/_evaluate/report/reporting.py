"""`report` and `trace`: what the stored traces show."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import median
from typing import Any

from openbook._catalog import facts, traces
from openbook._catalog.traces import TraceRow
from openbook._errors import OpenbookError, UsageError
from openbook._evaluate.output import exports, summaries
from openbook._evaluate.results import (
    Latency,
    Report,
    StoredTrace,
    TracedCandidate,
    TracedPassage,
    TracedStage,
    WeakQuestion,
)
from openbook._scope import Time, iso_time, start_of, storable
from openbook._types import Problem
from openbook._wiring import Wiring

UNSURE = 0.6  # Confidence runs from 0 to 1, and an answer near 0.5 was almost refused.
STORAGE_PRICE = 0.10  # Dollars for a GB and month: a round figure for a cloud's block storage.
_DAY = 86_400_000_000  # In microseconds.
_COUNTS = ("searches", "asks", "refused", "unsure", "upvoted", "downvoted")
_REASONS = ("downvoted", "refused", "unsure")  # The gravest first.
_ORDER = ("keyword", "vector", "fuse", "rerank", "follow", "query", "context", "draft", "check", "search", "ask")


def trace(wiring: Wiring, wanted: str | None) -> StoredTrace:
    store = wiring.store
    wiring.recorder.flush()
    with store.reading() as db:
        row = traces.get(db, wanted and storable(wanted))
    if row is None:
        cause = "It may have aged out." if wanted else "Ask a question first."
        if not wiring.settings().traces_keep:
            cause = "Tracing is off: set traces.keep to turn it on."
        raise OpenbookError(f"There is no trace{f' {wanted!r:.80}' if wanted else ''}. {cause}", code="not_found")
    body = row.body
    return StoredTrace(
        id=row.id,
        started=iso_time(row.started),
        **{key: body[key] for key in ("kind", "question", "seconds", "answer", "refusal", "confidence")},
        nearest=tuple(
            TracedPassage(document=document, version=version, start=start, end=end)
            for document, version, start, end in body.get("nearest", ())  # Traces stored by 0.1.0 lack the key.
        ),
        names=None if body["names"] is None else tuple(body["names"]),
        who=body.get("who"),
        verdict=row.verdict,
        comment=row.comment,
        stages=tuple(map(_stage, body["stages"])),
        warnings=tuple(Problem(**warning) for warning in body["warnings"]),
    )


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
    if row.verdict:
        reason = "downvoted" if row.verdict == "down" else None
    else:
        reason = "refused" if body["refusal"] else "unsure" if _is_unsure(body) else None
    if reason is None:
        return None
    return WeakQuestion(question=body["question"], reason=reason, times=1, trace=row.id, comment=row.comment)


def weak_questions(newest_first: Iterable[WeakQuestion]) -> list[WeakQuestion]:
    """Each wording once, the most asked first."""
    distinct: dict[str, WeakQuestion] = {}
    for weak in newest_first:
        key = " ".join(weak.question.casefold().split()).rstrip("?")
        if known := distinct.get(key):
            reason = min(known.reason, weak.reason, key=_REASONS.index)
            weak = replace(known, times=known.times + 1, reason=reason, comment=known.comment or weak.comment)
        distinct[key] = weak
    return sorted(distinct.values(), key=lambda weak: -weak.times)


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
        self.counts.update(refused=int(bool(body["refusal"])), unsure=int(_is_unsure(body)))
        self.counts.update(upvoted=int(row.verdict == "up"), downvoted=int(row.verdict == "down"))
        self.weak += filter(None, [weakness(row)])
        spent: dict[str, float] = defaultdict(float, {body["kind"]: body["seconds"]})
        for stage in body["stages"]:
            spent[stage["name"]] += stage["seconds"]  # A comparison searches more than once.
            line = "embedding" if stage["name"] == "vector" else "generation"
            self.tokens["embedding" if line == "embedding" else "input"] += stage["input_tokens"]
            self.tokens["output"] += stage["output_tokens"]
            so_far = self.costs[line]
            self.costs[line] = None if so_far is None or stage["cost"] is None else so_far + stage["cost"]
        for name, seconds in spent.items():
            self.seconds[name].append(seconds)


def _is_unsure(body: Mapping[str, Any]) -> bool:
    """A search has no answer, and nor has a question that ended in an error. A greeting has no confidence."""
    return (
        bool(body["answer"]) and not body["refusal"] and body["confidence"] is not None and body["confidence"] < UNSURE
    )


def _place(name: str) -> int:
    return _ORDER.index(name) if name in _ORDER else len(_ORDER)


def _latency(seconds: Sequence[float]) -> Latency:
    ordered = sorted(seconds)
    return Latency(questions=len(ordered), median=median(ordered), p95=ordered[math.ceil(0.95 * len(ordered)) - 1])


def _stage(stored: Mapping[str, Any]) -> TracedStage:
    candidates = tuple(
        TracedCandidate(document=document, version=version, start=start, end=end, score=score)
        for document, version, start, end, score in stored["candidates"]
    )
    kept = ("name", "seconds", "input_tokens", "output_tokens", "cost", "details")
    return TracedStage(**{key: stored[key] for key in kept}, candidates=candidates)
