"""`traces` and `trace`: find questions among those that were asked, and open one.

A trace holds offsets and marks, never a passage or an earlier turn. Both are looked up when it is opened, so what
was erased or pruned since is gone from it too.
"""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from openbook import _limits
from openbook._catalog import reading, texts, traces
from openbook._catalog.store import Transaction
from openbook._catalog.traces import TraceRow
from openbook._errors import OpenbookError, UsageError
from openbook._evaluate.results import (
    EarlierTurn,
    ListedTrace,
    StoredTrace,
    TracedCandidate,
    TracedPassage,
    TracedStage,
    Traces,
)
from openbook._question.validation import checked_count
from openbook._scope import Scope, Time, iso_time, start_of, storable
from openbook._types import Outcome, Problem, Vote
from openbook._wiring import Wiring

_QUOTED = 2000  # Characters of a candidate. A chunk fits; a query's whole table does not.
_WORDS = 200  # Characters to look for. Each word is a test in SQL.
_SHARED = ("kind", "question", "seconds", "refusal", "confidence")

_Span = tuple[str, int, int, int]


def listing(
    wiring: Wiring,
    *,
    since: Time | None,
    outcome: Outcome | None,
    verdict: Vote | None,
    who: str | None,
    words: str | None,
    limit: int,
    offset: int,
) -> Traces:
    for name, given, choices in (("outcome", outcome, get_args(Outcome)), ("verdict", verdict, get_args(Vote))):
        if given not in (None, *choices):
            raise UsageError(f"{name} is one of {', '.join(choices)}, not {given!r:.40}.", code="bad_argument")
    if words and len(words) > _WORDS:
        raise UsageError(f"The words to look for are past {_WORDS} characters. Use fewer.", code="too_large")
    wanted = traces.Wanted(start_of(since), outcome, verdict, who and storable(who), storable(words or ""))
    page = checked_count("limit", limit, 0, _limits.LISTED), checked_count("offset", offset, 0)
    wiring.recorder.flush()
    with wiring.store.reading() as db:
        rows, total = traces.matching(db, wanted, *page)
        return Traces(traces=tuple(map(_listed, rows)), total=total, askers=tuple(traces.askers(db)))


def trace(wiring: Wiring, wanted: str | None) -> StoredTrace:
    wiring.recorder.flush()
    with wiring.store.reading() as db:
        if row := traces.get(db, wanted and storable(wanted)):
            return _opened(db, row)
    cause = "It may have aged out, or have been erased with a document." if wanted else "Ask a question first."
    if not wiring.settings().traces_keep:
        cause = "Tracing is off: set traces.keep to turn it on."
    raise OpenbookError(f"There is no trace{f' {wanted!r:.80}' if wanted else ''}. {cause}", code="not_found")


def known_cost(stage: Mapping[str, Any]) -> float | None:
    """A call that broke off reports no usage. That must not hide what all the others are known to have cost."""
    return 0.0 if is_uncounted(stage) else stage["cost"]


def is_uncounted(stage: Mapping[str, Any]) -> bool:
    return bool(stage.get("error")) and stage["cost"] is None and not stage["input_tokens"]


def _common(row: TraceRow) -> dict[str, Any]:
    """Traces of format 1 lack the keys that are read with `get`."""
    body = row.body
    own = {"id": row.id, "started": iso_time(row.started), "verdict": row.verdict, "comment": row.comment}
    ending = {"who": body.get("who"), "outcome": traces.outcome_of(body), "error": body.get("error")}
    return own | ending | {key: body[key] for key in _SHARED}


def _listed(row: TraceRow) -> ListedTrace:
    costs = list(map(known_cost, row.body["stages"]))
    return ListedTrace(**_common(row), cost=None if None in costs else sum(filter(None, costs), 0.0))


def _opened(db: Transaction, row: TraceRow) -> StoredTrace:
    body = row.body
    nearest = [tuple(one) for one in body.get("nearest", ())]
    ranked = [tuple(one[:-1]) for stage in body["stages"] for one in stage["candidates"]]
    then = Scope(names=None, at=row.started + int(body["seconds"] * 1e6))  # A later document may have the same id.
    words = _words(db, then, list({*nearest, *ranked}))

    def passage(span: Sequence[Any]) -> dict[str, Any]:
        return dict(zip(("document", "version", "start", "end"), span, strict=True), text=words.get(tuple(span)))

    stages = tuple(
        TracedStage(
            **{key: stage[key] for key in ("name", "seconds", "input_tokens", "output_tokens", "cost", "details")},
            error=stage.get("error"),
            candidates=tuple(TracedCandidate(**passage(one[:-1]), score=one[-1]) for one in stage["candidates"]),
        )
        for stage in body["stages"]
    )
    return StoredTrace(
        **_common(row),
        answer=body["answer"],
        names=None if body["names"] is None else tuple(body["names"]),
        nearest=tuple(TracedPassage(**passage(one)) for one in nearest),
        earlier=_earlier(db, row),
        stages=stages,
        warnings=tuple(Problem(**warning) for warning in body["warnings"]),
    )


def _words(db: Transaction, scope: Scope, spans: Sequence[_Span]) -> dict[tuple[Any, ...], str]:
    versions = {}
    for document, version in {span[:2] for span in spans}:
        try:
            versions[document, version] = reading.version_id(db, scope, document, version)
        except OpenbookError:  # It was pruned.
            continue
    held = [span for span in spans if span[:2] in versions]
    found = texts.slices(db, [(versions[span[:2]], span[2], min(span[3], span[2] + _QUOTED)) for span in held])
    return {span: text + "…" * (span[3] - span[2] > _QUOTED) for span, text in zip(held, found, strict=True)}


def _earlier(db: Transaction, row: TraceRow) -> tuple[EarlierTurn, ...]:
    """Clients send a history's words, not its ids. So each turn is looked for among what the same asker asked before.

    One key may serve many conversations at once. Of the askings of one wording, the latest is taken among those that
    had the same turns before them and gave the same answer; failing that, among those that agree on one of the two.
    """
    turns, found, before = row.body.get("earlier", []), list[EarlierTurn](), row.started
    for place in reversed(range(len(turns))):
        number, question, answer = turns[place]
        askings = [
            one
            for one in traces.asked_before(db, question, row.body["who"], before)
            if one.body["names"] == row.body["names"]
        ]
        agreement = [_agreement(one.body, turns[:place], answer) for one in askings]
        best = askings[agreement.index(max(agreement))] if any(agreement) else None
        found.append(EarlierTurn(number=number, trace=best and best.id, question=best and best.body["question"]))
        before = best.started if best else before
    return tuple(reversed(found))


def _agreement(body: Mapping[str, Any], turns: Sequence[Sequence[int]], answer: int | None) -> int:
    """Clients drop the oldest turns, so only those that both have are compared."""
    own = body.get("earlier", [])
    same_past = len(own) >= len(turns) and all(a[1:] == b[1:] for a, b in zip(own[::-1], turns[::-1], strict=False))
    same_answer = traces.answer_mark(body["answer"] or "") == answer
    return 0 if body.get("error") and answer is not None else same_past + same_answer
