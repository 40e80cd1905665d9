"""What measuring gives. A result's fields are the keys of its JSON. Times are seconds, and costs US dollars."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from openbook._types import Outcome, Problem, Step, Usage

LostAt: TypeAlias = Literal["source", "parse", "chunk", "scope", "retrieve", "rerank", "context", "answer"]
Metrics: TypeAlias = Mapping[str, float | None]  # None where no question had the labels that it needs.
Ranks: TypeAlias = Mapping[str, int | None]  # From 1, for keyword, vector, fuse, rerank and context.


@dataclass(frozen=True, kw_only=True, slots=True)
class Diagnosis:
    """`stage` is where the expected text was lost, or None when it reached the answer."""

    stage: LostAt | None
    advice: str
    document: str | None
    ranks: Ranks
    answer: str | None
    refusal: str | None
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True, kw_only=True, slots=True)
class Interval:
    """The 95% confidence interval of a mean over this many questions."""

    low: float
    high: float
    questions: int


@dataclass(frozen=True, kw_only=True, slots=True)
class ScoredQuestion:
    """`stage` is where it was lost, if it was, and "unknown" for a wrong answer to a question without evidence.

    `names` come from its `as`, and `forbidden` holds the forbidden documents that it reached. It has `passed` if it
    reached none and was not lost, or if an LLM got it right when a baseline had it asked again.
    """

    id: str
    line: int
    question: str
    names: tuple[str, ...] | None
    passed: bool
    forbidden: tuple[str, ...]
    scores: Mapping[str, float]
    stage: LostAt | Literal["unknown"] | None
    advice: str
    ranks: Ranks
    answer: str | None
    refusal: str | None
    seconds: float


@dataclass(frozen=True, kw_only=True, slots=True)
class Change:
    """One metric in two runs of the same questions. `won` and `lost` hold ids. `p` is the chance that it is noise."""

    metric: str
    before: float
    after: float
    p: float
    verdict: Literal["better", "worse", "noise"]
    won: tuple[str, ...]
    lost: tuple[str, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class Comparison:
    """`regressed` holds the ids that passed and now fail. It has `dropped` if any did, or a metric got worse."""

    dropped: bool
    regressed: tuple[str, ...]
    questions: int
    changes: tuple[Change, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class Gate:
    """`checks` names what the run was held to: baseline, minimum, forbidden. A question's error always fails it."""

    passed: bool
    checks: tuple[str, ...]
    faults: tuple[Problem, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class Evaluation:
    """`stages` holds the retrieval metrics for keyword, vector, fuse and rerank.

    `intervals` is keyed by "retrieval", "generation" or a stage, then by metric. `lost_at` counts questions by the
    stage that lost them. `missing` names evidence that is not in the book, and `failed` questions that met an error.
    """

    gate: Gate
    retrieval: Metrics
    generation: Metrics
    stages: Mapping[str, Metrics]
    intervals: Mapping[str, Mapping[str, Interval]]
    definitions: Mapping[str, str]
    lost_at: Mapping[str, int]
    questions: tuple[ScoredQuestion, ...]
    comparison: Comparison | None
    settings: Mapping[str, Any]
    usage: Usage
    missing: tuple[Problem, ...]
    failed: tuple[Problem, ...]
    warnings: tuple[Problem, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class Trial:
    """`settings` holds what differs from the book's. `seconds` is the median for one question."""

    settings: Mapping[str, Any]
    quality: float
    interval: Interval
    seconds: float
    chunks: int


@dataclass(frozen=True, kw_only=True, slots=True)
class Tuning:
    """`trials` and `budgets` are scored on the questions for choosing, and `held_out` on the others.

    `recommended` holds the settings whose gain held up, and is empty when none is beyond noise.
    """

    recommended: Mapping[str, Any]
    applied: bool
    advice: str
    trials: tuple[Trial, ...]
    budgets: tuple[Trial, ...]
    chosen: Mapping[str, Any]
    held_out: tuple[Change, ...]
    choosing_questions: int
    held_out_questions: int
    embedding: Usage
    warnings: tuple[Problem, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class Latency:
    questions: int
    median: float
    p95: float


@dataclass(frozen=True, kw_only=True, slots=True)
class WeakQuestion:
    """`reason` is the gravest of downvoted, refused and unsure. `trace` is an asking with that reason.

    Of several, it is the latest that has a comment, or else the latest.
    """

    question: str
    reason: str
    times: int
    trace: str
    comment: str | None


@dataclass(frozen=True, kw_only=True, slots=True)
class Topic:
    name: str
    times: int
    questions: tuple[WeakQuestion, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class Report:
    """What the stored traces show.

    `counts` holds searches and asks; answered (the unsure too), refused, unsure and failed; upvoted and downvoted.
    `latency` is keyed by stage, and by "search" and "ask" for a whole question. `tokens` holds embedding, input and
    output. `costs` holds embedding, storage (for a month) and generation, each None when a price is unknown.
    """

    first: str | None
    last: str | None
    counts: Mapping[str, int]
    latency: Mapping[str, Latency]
    tokens: Mapping[str, int]
    costs: Mapping[str, float | None]
    bytes: int
    topics: tuple[Topic, ...]
    warnings: tuple[Problem, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class TracedCandidate:
    document: str
    version: int
    start: int
    end: int
    score: float
    text: str | None


@dataclass(frozen=True, kw_only=True, slots=True)
class TracedPassage:
    """`text` is read from the book, and is None once that version is pruned. A very long one ends in "…"."""

    document: str
    version: int
    start: int
    end: int
    text: str | None


@dataclass(frozen=True, kw_only=True, slots=True)
class EarlierTurn:
    """A turn of the history that came with a question. It has only its number if the book holds no trace of it."""

    number: int
    trace: str | None
    question: str | None


@dataclass(frozen=True, kw_only=True, slots=True)
class TracedStage:
    """`error` is the code of its failure. A question can get past one, as a search does without its reranker."""

    name: str
    error: str | None
    seconds: float
    input_tokens: int
    output_tokens: int
    cost: float | None
    candidates: tuple[TracedCandidate, ...]
    details: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True, slots=True)
class StoredTrace:
    """`kind` is search or ask. `names` is None for the owner. `verdict` and `comment` come from `feedback`.

    `nearest` says where a refusal's nearest passages lie. `confidence` is None for a search, and for a greeting.
    `error` is the code that a failed question ended in.
    """

    id: str
    started: str
    kind: str
    question: str
    names: tuple[str, ...] | None
    who: str | None  # As in the audit log. None in a trace of format 1.
    seconds: float
    outcome: Outcome
    error: str | None
    answer: str | None
    refusal: str | None
    confidence: float | None
    earlier: tuple[EarlierTurn, ...]
    nearest: tuple[TracedPassage, ...]
    verdict: str | None
    comment: str | None
    stages: tuple[TracedStage, ...]
    warnings: tuple[Problem, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class ListedTrace:
    id: str
    started: str
    who: str | None
    kind: str
    question: str
    seconds: float
    outcome: Outcome
    error: str | None
    refusal: str | None
    confidence: float | None
    verdict: str | None
    comment: str | None
    cost: float | None


@dataclass(frozen=True, kw_only=True, slots=True)
class Traces:
    """One page of the `total` that match, newest first. `askers` holds everyone who has a trace in the book."""

    traces: tuple[ListedTrace, ...]
    total: int
    askers: tuple[str, ...]
