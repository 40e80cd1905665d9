"""Results go to stdout, and all else to stderr. Text from documents never reaches a terminal as control codes."""

import dataclasses
import json
import re
import shutil
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

from openbook._types import Problem

DONE, FAILED, USAGE, REFUSED, INTERRUPTED = 0, 1, 2, 3, 130

# Controls other than tab and newline, and the marks that reverse the direction of a line.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PROBLEMS_SHOWN = 20


def safe(text: object) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text).replace("\r\n", "\n"))


def one_line(text: object) -> str:
    return " ".join(safe(text).split())


def say(text: object = "", *, err: bool = False, end: str = "\n", **style: Any) -> None:
    """Print text as text. `style` is click's: fg, bold, dim."""
    click.echo((click.style(safe(text), **style) if style else safe(text)) + end, err=err, nl=False)


def plain(result: Any) -> Any:
    if dataclasses.is_dataclass(result):
        return {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    return dict(result) if isinstance(result, Mapping) else list(result)


def emit(result: Any) -> None:
    """One line of JSON, in ASCII, so that it survives any encoding and any terminal."""
    click.echo(json.dumps(result, default=plain))


def fail(code: str, message: str, status: int, *, as_json: bool) -> int:
    if as_json:
        emit({"error": {"code": code, "message": message}})
    else:
        say("Error: ", err=True, end="", fg="red", bold=True)
        say(message, err=True)
    return status


def show_problems(label: str, problems: Sequence[Problem], *, every: bool = False) -> None:
    colour = {"failed": "red", "warning": "yellow"}.get(label)
    shown = problems if every or label == "failed" else problems[:_PROBLEMS_SHOWN]
    for problem in shown:
        say(f"{label}: ", err=True, end="", fg=colour)
        say(one_line(f"{problem.document}: {problem.message}" if problem.document else problem.message), err=True)
    if len(problems) > len(shown):
        say(f"{label}: {len(problems) - len(shown):,} more; `openbook status` lists them all.", err=True, dim=True)


def show_table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    cells = [
        [one_line("" if cell is None else cell) for cell in row] for row in ([header] if header else []) + list(rows)
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        say(line, bold=bool(header and number == 0))


def wrapped(text: str, *, indent: int, most_lines: int | None = None) -> str:
    width, margin = min(shutil.get_terminal_size().columns, 110), " " * indent
    return textwrap.fill(
        one_line(text),
        max(width, 40),
        initial_indent=margin,
        subsequent_indent=margin,
        max_lines=most_lines,
        placeholder=" ...",
    )
