"""Show a model's download on stderr: a line with its name and size, and on a terminal one bar for all its files."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from huggingface_hub.utils.tqdm import are_progress_bars_disabled, tqdm

from openbook._bars import bars, on_terminal

_MB = 10**6


@contextmanager
def download_shown(name: str, size: int) -> Iterator[type[tqdm]]:
    """Yields the `tqdm_class` for the hub's client."""
    total = max(size // _MB, 1)
    if sys.stderr is not None:
        print(f"Fetching {name} ({total:,} MB). This happens once.", file=sys.stderr, flush=True)
    if not on_terminal() or are_progress_bars_disabled():
        yield _counter(lambda _: None)
        return
    with bars() as display:
        task = display.add_task(name.rpartition("/")[2], total=total, amount=f"0/{total:,} MB")

        def show(done: int) -> None:
            megabytes = min(done // _MB, total)  # By the byte, the first tiny files would foretell hours.
            display.update(task, completed=megabytes, amount=f"{megabytes:,}/{total:,} MB")

        try:
            yield _counter(show)
        finally:
            display.remove_task(task)


def _counter(report: Callable[[int], None]) -> type[tqdm]:
    """The client makes one of these for each file. They draw nothing, and report the bytes of all files so far."""

    class Counter(tqdm):
        def __init__(self, *, initial: int = 0, total: int | None = None, **_: Any) -> None:
            super().__init__(total=total, disable=True)
            self.written = self.received = initial
            files.append(self)

        def update(self, n: float | None = 1) -> None:
            self.written += int(n or 0)
            report(sum(max(file.written, file.received) for file in files))

        # Xet writes in large bursts, and on a slow line only what it has received moves steadily.
        def update_transfer(self, n: int) -> None:
            self.received += n
            self.update(0)

        def set_transfer_postfix_str(self, *_: Any, **__: Any) -> None:
            pass

    files: list[Counter] = []
    return Counter
