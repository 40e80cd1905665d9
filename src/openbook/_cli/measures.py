"""Show what measuring found, in a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from openbook._cli.answers import step_line
from openbook._cli.output import one_line, say, show_problems, show_table, wrapped
from openbook._scope import THE_OWNER
from openbook._text.amounts import counted, duration, money
from openbook._types import Step

if TYPE_CHECKING:
    from openbook._evaluate.output.layout import Section
    from openbook._evaluate.results import Diagnosis, StoredTrace, Traces

_LONG_CELL = 60
_CANDIDATES_SHOWN = 5


def show_sections(sections: Sequence[Section]) -> None:
    for number, section in enumerate(section for section in sections if section.brief != 0):
        say(("\n" if number else "") + section.title, bold=True, underline=True)
        if section.note:
            say(wrapped(section.note, indent=0))
        rows = section.rows[: section.brief]
        if section.prose:
            for *cells, paragraph in rows:
                say(one_line(f"{section.header[0]} {': '.join(cells)}"))
                say(wrapped(paragraph, indent=4), dim=True)
        elif rows:
            show_table(([*map(_shortened, row[:-1]), row[-1]] for row in rows), section.header)
        if len(section.rows) > len(rows):
            say(f"{len(section.rows) - len(rows):,} more; --json and --html have them all.", dim=True)


def show_diagnosis(found: Diagnosis) -> None:
    say(f"Lost at: {found.stage}" if found.stage else "Not lost.", bold=True, fg="red" if found.stage else "green")
    say(wrapped(found.advice, indent=0))
    if found.document:
        say(f"\nDocument: {one_line(found.document)}")
    if any(found.ranks.values()):
        show_table(((stage, rank or "not found") for stage, rank in found.ranks.items()), ("Stage", "Rank"))
    if found.steps:
        say("\nSteps:\n" + "\n".join(f"  {step_line(step)}" for step in found.steps))
    say(f"\nRefused ({found.refusal}):" if found.refusal else "\nAnswered:")
    say(wrapped(found.answer or "", indent=2, most_lines=6))


def show_traces(found: Traces) -> None:
    rows = [
        (one.id, one.started[:16], one.who or "", one.outcome, one.verdict or "", _shortened(one.question))
        for one in found.traces
    ]
    if rows:
        show_table(rows, ("Trace", "Asked (UTC)", "By", "Outcome", "Vote", "Question"))
    say(f"{len(rows):,} of {counted(found.total, 'question')}.", dim=True)


def show_trace(trace: StoredTrace) -> None:
    asker = "the owner" if trace.names is None else ", ".join(trace.names)
    if trace.who not in (None, THE_OWNER):
        asker = f"{trace.who} ({asker})"
    say(one_line(trace.question), bold=True)
    say(one_line(f"{trace.id}: {trace.kind} by {asker}, {trace.started[:19]} UTC, {duration(trace.seconds)}"), dim=True)
    for turn in trace.earlier:
        say(one_line(f"After turn {turn.number}: " + (f"{turn.question} ({turn.trace})" if turn.trace else "no trace")))
    for stage in trace.stages:
        tokens = f", {stage.input_tokens:,} tokens in and {stage.output_tokens:,} out, cost {money(stage.cost)}"
        say(f"\n{stage.name}", bold=True, end="")
        say(f"  {duration(stage.seconds)}{tokens if stage.input_tokens else ''}")
        if stage.error:
            say(f"Failed: {stage.error}", fg="red")
        for key in stage.details.keys() & {"query", "sql"}:
            say(one_line(stage.details[key]), dim=True)
        if stage.name == "step" and stage.details:
            say(step_line(Step(**stage.details)))
        shown = stage.candidates[:_CANDIDATES_SHOWN]
        show_table(
            (f"{n}.", f"{c.score:6.3f}", f"{c.start}-{c.end}", c.document, _shortened(c.text or ""))
            for n, c in enumerate(shown, 1)
        )
        if len(stage.candidates) > len(shown):
            say(f"{len(stage.candidates) - len(shown)} more in --json", dim=True)
    if trace.answer:
        sure = "" if trace.confidence is None else f", with confidence {trace.confidence:.2f}"
        say(f"\nRefused ({trace.refusal}):" if trace.refusal else f"\nAnswered{sure}:")
        say(wrapped(trace.answer, indent=2))
    if trace.nearest:
        say("Nearest passages:")
        show_table((f"{n}.", f"{one.start}-{one.end}", one.document) for n, one in enumerate(trace.nearest, 1))
    if trace.verdict:
        say(one_line(f"Voted {trace.verdict}" + (f": {trace.comment}" if trace.comment else ".")))
    show_problems("warning", trace.warnings, every=True)


def _shortened(cell: str) -> str:
    text = one_line(cell)
    return text if len(text) <= _LONG_CELL else text[: _LONG_CELL - 3] + "..."
