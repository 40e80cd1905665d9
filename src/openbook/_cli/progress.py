"""Progress on stderr: bars with the time left in a terminal, and now and then a line in a log."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from openbook._cli.output import say
from openbook._types import OnProgress, Progress

_LOG_SECONDS = 30


@contextmanager
def progress_shown() -> Iterator[OnProgress]:
    if not sys.stderr.isatty():
        yield _logger()
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        "{task.description:<10}",
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        "left",
    )
    tasks: dict[str, bars.TaskID] = {}
    lock = threading.Lock()  # Reading and embedding report from different threads.
    with bars.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as shown:

        def update(progress: Progress) -> None:
            with lock:
                if progress.stage not in tasks:
                    tasks[progress.stage] = shown.add_task(progress.stage.capitalize(), total=progress.total)
                shown.update(tasks[progress.stage], completed=progress.done, total=progress.total)
                if progress.done == progress.total:
                    shown.remove_task(tasks.pop(progress.stage))

        yield update


def _logger() -> OnProgress:
    last = time.monotonic()

    def log(progress: Progress) -> None:
        nonlocal last
        if time.monotonic() - last > _LOG_SECONDS:
            last = time.monotonic()
            say(
                f"{progress.stage}: {progress.done:,}" + (f" of {progress.total:,}" if progress.total else ""), err=True
            )

    return log
