"""Lay out the results of `eval`, `tune` and `report` for people."""

from collections.abc import Mapping, Sequence
from typing import Any

from openbook._evaluate.output.layout import Bar, Bars, Point, Scatter, Section
from openbook._evaluate.results import Change, Comparison, Evaluation, Gate, Interval, Report, Trial, Tuning
from openbook._text.amounts import duration, file_size, money
from openbook._types import Problem

_BRIEF = 10
_NONE = "-"


def of_evaluation(run: Evaluation) -> list[Section]:
    sections = [_retrieval(run)]
    if scored := {name: mean for name, mean in run.generation.items() if mean is not None}:
        ranges = run.intervals["generation"]
        usage = run.usage
        spent = f"LLMs read {usage.input_tokens:,} tokens and wrote {usage.output_tokens:,}; cost: {money(usage.cost)}."
        sections.append(
            Section(
                title="Generation",
                note=spent if usage.input_tokens else "",
                chart=Bars("Mean and 95% interval", [_bar(name, scored[name], ranges[name]) for name in scored], 1.0),
                header=("Metric", "Mean (95% interval)", "Questions"),
                rows=[(name, _scored(scored[name], ranges[name]), f"{ranges[name].questions:,}") for name in scored],
            )
        )
    sections += _failures(run)
    if run.comparison:
        sections += _comparison(run.comparison, {one.id: one.question for one in run.questions})
    shown = [name for name, mean in {**run.retrieval, **run.generation}.items() if mean is not None]
    return [
        *sections,
        Section(title="Definitions", rows=[(name, run.definitions[name]) for name in shown]),
        Section(
            title="Settings",
            rows=[(key, str(value)) for key, value in run.settings.items() if value is not None],
            brief=0,
        ),
        *_problems((*run.failed, *run.missing, *run.warnings)),
    ]


def of_gate(gate: Gate) -> list[Section]:
    if gate.passed and not gate.checks:
        return []
    note = f"Checked: {', '.join(gate.checks)}." if gate.checks else ""
    rows = [(fault.code, fault.message) for fault in gate.faults]
    return [Section(title=f"Gate {'passed' if gate.passed else 'failed'}", note=note, rows=rows)]


def of_tuning(tuning: Tuning) -> list[Section]:
    searching = {key: value for key, value in tuning.chosen.items() if not key.startswith("answer.")}
    points = [
        Point(str(n), one.seconds * 1000, one.quality, one.interval.low, one.interval.high, one.settings == searching)
        for n, one in enumerate(tuning.trials, start=1)
    ]
    sections = [
        Section(
            title="Quality against latency",
            note=f"On the {tuning.choosing_questions:,} questions for choosing. Quality is evidence_found, or ndcg@10 "
            "where the evidence names only documents.",
            chart=Scatter("Median search (ms)", "Quality", points),
            header=("Trial", "Changed", "Quality (95% interval)", "Median", "Chunks"),
            rows=[(str(n), *_trial(one), f"{one.chunks:,}") for n, one in enumerate(tuning.trials, start=1)],
        )
    ]
    if tuning.budgets:
        sections.append(
            Section(
                title="Context budget",
                note="The share of the evidence in an LLM's context. The built-in reader has no budget.",
                chart=Bars(
                    "context_recall",
                    [_bar(_changed(one.settings), one.quality, one.interval) for one in tuning.budgets],
                    1.0,
                ),
                header=("Budget", "context_recall (95% interval)", "Median"),
                rows=[_trial(one) for one in tuning.budgets],
            )
        )
    used = tuning.embedding
    note = f"Chosen: {_changed(tuning.chosen)}. Tuning embedded {used.input_tokens:,} tokens; cost: {money(used.cost)}."
    held_out = _changes(f"On the {tuning.held_out_questions:,} held-out questions", note, tuning.held_out)
    return [*sections, held_out, Section(title="Result", note=tuning.advice), *_problems(tuning.warnings)]


def of_report(report: Report) -> list[Section]:
    span = f"From {report.first[:16]} to {report.last[:16]} UTC." if report.first and report.last else "No traces yet."
    latency, tokens, costs = report.latency.items(), report.tokens, report.costs
    weak = [
        (
            topic.name,
            f"{one.times:,}",
            one.reason,
            one.trace,
            one.question + (f" ({one.comment})" if one.comment else ""),
        )
        for topic in report.topics
        for one in topic.questions
    ]
    return [
        Section(
            title="Questions",
            note=span,
            header=[name.capitalize() for name in report.counts],
            rows=[[f"{count:,}" for count in report.counts.values()]],
        ),
        Section(
            title="Latency",
            chart=Bars(
                "Median, with a line to the 95th percentile",
                [Bar(name, one.median, duration(one.median), one.median, one.p95) for name, one in latency],
            ),
            header=("Stage", "Median", "p95", "Questions"),
            rows=[(name, duration(one.median), duration(one.p95), f"{one.questions:,}") for name, one in latency],
        ),
        Section(
            title="Cost",
            header=("Line", "Amount", "Cost"),
            rows=[
                ("embedding", f"{tokens['embedding']:,} tokens", money(costs["embedding"])),
                ("storage", file_size(report.bytes), f"{money(costs['storage'])} a month"),
                ("generation", f"{tokens['input']:,} tokens in, {tokens['output']:,} out", money(costs["generation"])),
            ],
        ),
        Section(
            title="What the documents may lack",
            note="Refused, unsure and down-voted questions, by topic." if weak else "No question was weak.",
            chart=Bars(
                "Weak questions", [Bar(one.name, one.times, f"{one.times:,}") for one in report.topics[:_BRIEF]]
            ),
            header=("Topic", "Times", "Why", "Trace", "Question"),
            rows=weak,
            brief=3 * _BRIEF,
        ),
        *_problems(report.warnings),
    ]


def _retrieval(run: Evaluation) -> Section:
    ranges = run.intervals["retrieval"]
    if not ranges:
        return Section(title="Retrieval", note="Not scored: no question has evidence that is in the book.")
    lead = "evidence_found" if "evidence_found" in ranges else "ndcg@10"
    bars = [_bar(stage, means[lead] or 0.0, run.intervals[stage][lead]) for stage, means in run.stages.items()]
    return Section(
        title="Retrieval",
        chart=Bars(f"{lead} by stage, with its 95% interval", bars, 1.0),
        header=("Metric", *(stage.capitalize() for stage in run.stages), "Final (95% interval)", "Questions"),
        rows=[
            (
                name,
                *(f"{means[name]:.3f}" for means in run.stages.values()),
                _scored(run.retrieval[name] or 0.0, interval),
                f"{interval.questions:,}",
            )
            for name, interval in ranges.items()
        ],
    )


def _failures(run: Evaluation) -> list[Section]:
    counts = {stage: count for stage, count in run.lost_at.items() if count}
    if not counts:
        return [Section(title="Failures", note=f"None of {len(run.questions):,} questions was lost.")]
    by_stage = ", ".join(f"{count:,} at {stage}" for stage, count in counts.items())
    absent = ("source", "parse")
    elsewhere = " The warnings name the evidence that is not in the book." * bool(counts.keys() & absent)
    return [
        Section(
            title="Failures",
            note=f"{sum(counts.values()):,} of {len(run.questions):,} questions were lost: {by_stage}.{elsewhere}",
            chart=Bars("Questions lost", [Bar(stage, count, f"{count:,}") for stage, count in counts.items()]),
            header=("Line", "Stage", "Question", "Advice"),
            rows=[
                (str(one.line), one.stage, one.question, one.advice)
                for one in run.questions
                if one.stage and one.stage not in absent
            ],
            prose=True,
            brief=_BRIEF,
        )
    ]


def _comparison(comparison: Comparison, wording: Mapping[str, str]) -> list[Section]:
    verdict = f"{len(comparison.regressed):,} passed then and fail now. The table tests only the means."
    moved: dict[tuple[str, str], list[str]] = {}
    for way in ("lost", "won"):
        for change in comparison.changes:
            for key in getattr(change, way):
                moved.setdefault((way, key), []).append(change.metric)
    sections = [_changes("Against the baseline", f"{comparison.questions:,} questions. {verdict}", comparison.changes)]
    for way in ("lost", "won"):
        if rows := [(wording[key], ", ".join(names)) for (went, key), names in moved.items() if went == way]:
            sections.append(Section(title=f"Questions {way}", header=("Question", "On"), rows=rows, brief=_BRIEF))
    return sections


def _changes(title: str, note: str, changes: Sequence[Change]) -> Section:
    rows = [
        (
            one.metric,
            f"{one.before:.3f}",
            f"{one.after:.3f}",
            str(len(one.won)),
            str(len(one.lost)),
            f"{one.p:.3f}",
            one.verdict,
        )
        for one in changes
    ]
    return Section(
        title=title, note=note, header=("Metric", "Before", "After", "Won", "Lost", "p", "Verdict"), rows=rows
    )


def _problems(problems: Sequence[Problem]) -> list[Section]:
    """A terminal gets these on stderr."""
    rows = [(problem.code, problem.document or _NONE, problem.message) for problem in problems]
    return [Section(title="Warnings", header=("Code", "Document", "Message"), rows=rows, brief=0)] if rows else []


def _trial(trial: Trial) -> tuple[str, str, str]:
    return _changed(trial.settings), _scored(trial.quality, trial.interval), duration(trial.seconds)


def _changed(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in settings.items()) or "the book as it is"


def _scored(mean: float, interval: Interval) -> str:
    return f"{mean:.3f} ({interval.low:.2f} to {interval.high:.2f})"


def _bar(label: str, mean: float, interval: Interval) -> Bar:
    return Bar(label, mean, f"{mean:.3f}", interval.low, interval.high)
