"""Progress on stderr: bars with the time left in a terminal, and now and then a line in a log."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from openbook._bars import bars, on_terminal
from openbook._cli.output import say
from openbook._types import OnProgress, Progress

if TYPE_CHECKING:
    from rich.progress import TaskID

_LOG_SECONDS = 30


@contextmanager
def progress_shown() -> Iterator[OnProgress]:
    if not on_terminal():
        yield _logger()
        return
    tasks: dict[str, TaskID] = {}
    lock = threading.Lock()  # Reading and embedding report from different threads.
    with bars() as shown:

        def update(progress: Progress) -> None:
            amount = f"{progress.done:,}" + (f"/{progress.total:,}" if progress.total else "")
            with lock:
                if progress.stage not in tasks:
                    label = progress.stage.capitalize()
                    tasks[progress.stage] = shown.add_task(label, total=progress.total, amount=amount)
                shown.update(tasks[progress.stage], completed=progress.done, total=progress.total, amount=amount)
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
