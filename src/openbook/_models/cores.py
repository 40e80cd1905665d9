"""A pool of threads, as many as there are cores, runs every model in the process. Searches have a second one.

Each thread takes one unpadded text at a time. That is faster than batches on a CPU, where padding is wasted work
and threads would wait for each other at every layer. It also makes an output independent of its neighbours.
"""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TypeVar

from openbook._errors import UsageError

Job = TypeVar("Job")
Result = TypeVar("Result")


@cache
def cores() -> int:
    if chosen := os.environ.get("OPENBOOK_THREADS"):
        if not (chosen.isdecimal() and len(chosen) < 4 and int(chosen) > 0):
            raise UsageError(f"OPENBOOK_THREADS must be a number from 1 to 999, not {chosen!r}.", code="bad_setting")
        return int(chosen)
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:  # A container sees all of its host's cores, and is throttled to its quota.
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(visible, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):
        return visible


_pool_name = ContextVar("pool_name", default="model")


@cache
def _shared_pool(name: str) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), thread_name_prefix=f"openbook-{name}")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_shared_pool.cache_clear)  # Threads don't survive a fork.

_callers: list[None] = []  # Its length is a count that needs no lock, since append and pop are atomic.


@contextmanager
def without_queueing() -> Iterator[None]:
    """Run a search's models beside all other work, and let the system share out the cores.

    A place at the head of one queue would not do: a single run of the reader outlasts a whole search.
    """
    before = _pool_name.set("quick-model")
    try:
        yield
    finally:
        _pool_name.reset(before)


@contextmanager
def using_cores() -> Iterator[bool]:
    """Mark the cores as in use, and say whether they were idle."""
    _callers.append(None)
    try:
        yield len(_callers) == 1
    finally:
        _callers.pop()


def on_all_cores(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """Results in order. A caller queues only a few jobs ahead, so a question gets its turn during a long `add`."""
    pool = _shared_pool(_pool_name.get())
    results: list[Result] = []
    queued: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            queued.append(pool.submit(work, job))
            if len(queued) >= 4 * cores():
                results.append(queued.popleft().result())
        while queued:
            results.append(queued.popleft().result())
    finally:
        for future in queued:  # After an error or Ctrl-C.
            future.cancel()
    return results
