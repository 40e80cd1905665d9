"""Progress bars on stderr.

A model may be fetched in the middle of a job that has bars of its own. Two displays would draw over each other, so
the process has one, which runs while anything uses it.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_lock = threading.Lock()
_uses: list["Progress"] = []  # The one display, once for each of its users.


def on_terminal() -> bool:
    # While the display runs, sys.stderr is its stand-in.
    return bool(_uses) or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def bars() -> Iterator["Progress"]:
    """The display. Each task needs the field `amount`, which says in words how far it has got."""
    with _lock:
        display = _uses[0] if _uses else _started()
        _uses.append(display)
    try:
        yield display
    finally:
        with _lock:
            _uses.pop()
            if not _uses:
                display.stop()


def _started() -> "Progress":
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.TextColumn("{task.description:<10}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[amount]}", style="progress.download"),
        progress.TimeRemainingColumn(),
        "left",
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout is not None and sys.stdout.isatty(),
    )
    display.start()
    return display
