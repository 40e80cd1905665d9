"""Where the work runs. Each kind has threads of its own, so slow answers never hold up a search or a document.

Work that has not started when its caller hangs up is dropped. Work that has started stops when it next reports.
"""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import aclosing
from contextvars import copy_context
from typing import Any, TypeVar

from openbook import _cancelling
from openbook._models.cores import cores

T = TypeVar("T")

Emit = Callable[[Any], None]

_PAUSE_SECONDS = 15.0  # Proxies commonly drop a connection that is silent for 30 or 60.
_END = object()


class Lane:
    def __init__(self, name: str, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix=f"openbook-{name}")
        self.unfinished: set[Future[Any]] = set()

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._submit(work))

    async def follow(self, work: Callable[[Emit], Any]) -> AsyncGenerator[Any, None]:
        """What the work emits, and then its result. None comes whenever it has been silent for a while."""
        loop, gone = asyncio.get_running_loop(), threading.Event()
        items: asyncio.Queue[Any] = asyncio.Queue()

        def emit(item: Any) -> None:
            if gone.is_set():
                raise _cancelling.Cancelled
            loop.call_soon_threadsafe(items.put_nowait, item)

        def begin() -> Any:
            _cancelling.gone.set(gone)
            return work(emit)

        running = self._submit(begin)
        running.add_done_callback(lambda _: gone.is_set() or loop.call_soon_threadsafe(items.put_nowait, _END))
        try:
            while (item := await _next(items)) is not _END:
                yield item
            yield running.result()
        finally:
            gone.set()
            running.cancel()

    async def finish(self, work: Callable[[Emit], T]) -> T:
        """Just the result, of work that can be stopped."""
        async with aclosing(self.follow(work)) as items:
            async for item in items:
                last: T = item
        return last

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _submit(self, work: Callable[[], T]) -> Future[T]:
        running = self._threads.submit(copy_context().run, work)
        self.unfinished.add(running)
        running.add_done_callback(self.unfinished.discard)
        return running


async def _next(items: asyncio.Queue[Any]) -> Any:
    try:
        async with asyncio.timeout(_PAUSE_SECONDS):
            return await items.get()
    except TimeoutError:
        return None


class Lanes:
    def __init__(self) -> None:
        self.signing_in = Lane("sign-in", 4)
        self.verifying = Lane("token", 8)  # Apart from keys, which must work while a provider hangs.
        self.reading = Lane("read", 4)
        self.searching = Lane("search", 2 * cores())  # The models use every core; more threads would only take turns.
        self.asking = Lane("ask", 16)  # These mostly wait for an LLM.
        self.drawing = Lane("draw", 2)
        self.trying = Lane("lab", 1)
        self.changing = Lane("change", 2)  # An upload need not wait for the end of a long sync.
        self.tending = Lane("sources", 2)  # These look at folders, and a network drive can hang.
        self.testing = Lane("test", 4)  # These wait for other hosts.
        self.measuring = Lane("measure", 2)

    def busy(self) -> bool:
        return any(lane.unfinished for lane in vars(self).values())

    def close(self) -> None:
        for lane in vars(self).values():
            lane.close()
