"""--batch: JSON Lines in, and one JSON line out for each, in order."""

import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from openbook._cli.output import DONE, FAILED, emit
from openbook._errors import OpenbookError, UsageError
from openbook._text.decoding import decode

batch_option = click.option(
    "--batch", metavar="FILE", help="Read JSON Lines from FILE (- for stdin), and print a line for each."
)


def read_text(file: str) -> str:
    try:
        text = decode(sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes())
    except OSError as error:
        raise UsageError(f"Can't read {file}: {error.strerror}. Check the path.", code="bad_file") from error
    if text is None:
        raise UsageError(f"Can't read {file}: it is not text. Save it as a text file.", code="bad_file")
    return text


def one_of(text: str | None, batch: str | None, name: str) -> None:
    if (text is None) == (batch is None):
        raise click.UsageError(f"Give either {name} or --batch FILE.")


def run_batch(file: str, handle: Callable[[Mapping[str, Any]], object]) -> int:
    """A bad line gets an error in its place, and stops nothing."""
    status = DONE
    for number, line in enumerate(read_text(file).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            emit(handle(_record(line)))
        except OpenbookError as error:
            if error.code == "no_book":
                raise
            emit({"error": {"code": error.code, "message": f"Line {number}: {error.message}"}})
            status = FAILED
    return status


def _record(line: str) -> Mapping[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"It is not JSON ({error}). Write one object on each line.", code="bad_line") from None
    if not isinstance(record, dict):
        raise UsageError('It is not an object. Write {"question": "..."}.', code="bad_line")
    return record
