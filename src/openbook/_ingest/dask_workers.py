"""Parsing and embedding on a Dask cluster.

A task carries all its input and returns all its output, so workers need no access to the book or
its sources. When one dies, the scheduler has what it needs to run its tasks elsewhere.
"""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import version
from typing import Any, TypeVar
from uuid import uuid4

from openbook._errors import OpenbookError, UsageError, require
from openbook._ingest.parsed import Reading
from openbook._ingest.parsers import kinds, parse
from openbook._ingest.parsers.file import File
from openbook._ingest.parsers.pool import ParserPool
from openbook._models.embedders import Encoder, load_embedder
from openbook._protocols import Vectors
from openbook._settings import Settings
from openbook._types import Problem

Result = TypeVar("Result")

CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 120  # Long enough for a dead worker to be replaced, or for a cluster to scale up from nothing.
_WATCH_SECONDS = 1.0
_ADDRESS = re.compile(r"(tcp|tls)://[^\s/@?#]+:\d{1,5}")


class DaskWorkers:
    def __init__(self, address: str, settings: Callable[[], Settings]) -> None:
        """`settings` is asked at each batch: a new book's first documents can change its embedder."""
        if not _ADDRESS.fullmatch(address):
            raise UsageError("Give the Dask scheduler's address in the form tcp://host:8786.", code="bad_dask_address")
        self._dask, self._distributed = require("dask", extra="dask"), require("distributed", extra="dask")
        self._address, self._settings = address, settings
        self._running: dict[Future[Any], Any] = {}
        self._embedder = cache(load_embedder)
        self._closed = threading.Event()
        self._failure: OpenbookError | None = None
        try:
            self._client = self._distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except Exception as error:
            raise self._unavailable(f"can't be reached ({error})") from error
        try:
            self._check_scheduler()
            self._threads = self._count_threads()
        except BaseException:
            self._client.close()
            raise
        threading.Thread(target=self._watch, name="openbook-dask", daemon=True).start()

    @property
    def width(self) -> int:
        """One batch running on each thread, and one on its way there."""
        return 2 * max(self._threads, 1)

    def parse(self, name: str, content: bytes) -> Future[Reading]:
        if kinds.needs_isolation(File(name, content)):
            return self._submit("parse", partial(_parse, name, content))
        done: Future[Reading] = Future()  # Plain text is read sooner than it is sent.
        done.set_result(parse(name, content))
        return done

    def embed(self, texts: Sequence[str]) -> Future[Vectors]:
        settings = self._settings()
        model = (settings.embedder, settings.embedder_base_url)
        return self._submit("embed", partial(_embed, model, self._embedder(*model).name, list(texts)))

    def close(self) -> None:
        self._closed.set()
        for future in list(self._running):
            future.cancel()
        self._client.close()  # The scheduler then forgets this client's tasks, and the text in them.

    def _submit(self, kind: str, work: Callable[[], Result]) -> Future[Result]:
        if self._failure:
            raise self._failure
        try:
            # Dask would rather have large input scattered, but scattered data dies with its worker.
            with self._dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
                task = self._client.submit(_run, _Sealed(work), key=f"{kind}-{uuid4().hex}")
        except Exception as error:
            raise self._unavailable(f"was lost ({error})") from error
        future: Future[Result] = Future()
        self._running[future] = task
        task.add_done_callback(partial(self._fetch, kind, future))
        return future

    def _fetch(self, kind: str, future: Future[Any], task: Any) -> None:
        if self._closed.is_set():
            return
        if task.status in ("pending", "lost"):  # Its worker died with the result, and it is being run again.
            task.add_done_callback(partial(self._fetch, kind, future))
            return
        try:
            outcome = task.result()
        except self._distributed.KilledWorker:
            message = "Each Dask worker that tried to read it died. Give them more memory, or add it without Dask."
            unread = Reading(failures=(Problem(document="", code="parse_crashed", message=message),))
            outcome = unread if kind == "parse" else self._unavailable("lost each worker that tried to embed a batch")
        except ImportError as error:
            outcome = _other_release(f"A Dask worker lacks a module ({error})", _release())
        except Exception as error:
            outcome = self._unavailable(f"could not finish a task ({type(error).__name__}: {error})")
        self._settle(future, outcome)

    def _settle(self, future: Future[Any], outcome: Any) -> None:
        self._running.pop(future, None)
        with suppress(InvalidStateError):  # It was cancelled, or given up on.
            if isinstance(outcome, OpenbookError):
                future.set_exception(outcome)
            else:
                future.set_result(outcome)

    def _watch(self) -> None:
        """Follow the cluster's size. Dask itself would wait for ever for a worker to appear."""
        last_staffed = time.monotonic()
        while not self._closed.wait(_WATCH_SECONDS):
            try:
                self._threads = self._count_threads()
                if self._threads or not self._running:
                    last_staffed = time.monotonic()
                elif time.monotonic() - last_staffed > NO_WORKER_SECONDS:
                    raise self._unavailable(f"has had no worker for {NO_WORKER_SECONDS} seconds")
            except OpenbookError as error:
                self._failure = error
            if self._failure and not self._closed.is_set():
                for future in list(self._running):
                    self._settle(future, self._failure)

    def _count_threads(self) -> int:
        try:
            return sum(self._client.nthreads(callback_timeout=NO_WORKER_SECONDS).values())
        except Exception as error:
            raise self._unavailable(f"was lost ({error})") from error

    def _check_scheduler(self) -> None:
        """It unpickles tasks too, so it needs openbook as much as the workers do."""
        try:
            release = self._client.run_on_scheduler(version, "openbook")
        except ImportError as error:
            raise _other_release("The Dask scheduler lacks openbook", _release()) from error
        except Exception as error:
            raise self._unavailable(f"did not answer ({error})") from error
        if release != _release():
            raise _other_release(f"The Dask scheduler runs openbook {release}", _release())

    def _unavailable(self, what: str) -> OpenbookError:
        return OpenbookError(
            f"The Dask cluster at {self._address} {what}. All that was finished is kept: "
            "run the command again, with the cluster or without it.",
            code="dask_unavailable",
        )


class _Sealed:
    """Keeps a task's input out of Dask's logs and dashboard, which show the repr of arguments."""

    def __init__(self, work: Callable[[], Any]) -> None:
        self.work, self.release = work, _release()


@cache
def _release() -> str:
    return version("openbook")


def _other_release(fault: str, wanted: str) -> OpenbookError:
    advice = f"Install openbook[dask] {wanted} on the scheduler and on each worker."
    return OpenbookError(f"{fault}. {advice}", code="dask_mismatch")


# The rest runs on the workers.


def _run(task: _Sealed) -> Any:
    if task.release != _release():  # Checked for each task, since a worker may join at any time.
        return _other_release(f"A Dask worker runs openbook {_release()}", task.release)
    try:
        return task.work()
    except OpenbookError as error:
        return error


@cache
def _parsers() -> ParserPool:
    """Lives as long as the worker. A file that crashes its parser must not take the worker's other tasks with it."""
    return ParserPool()


def _parse(name: str, content: bytes) -> Reading:
    return _parsers().submit(name, content).result()


@cache
def _encoder(spec: str, base_url: str | None) -> Encoder:
    return load_embedder(spec, base_url)


def _embed(model: tuple[str, str | None], expected: str, texts: list[str]) -> Vectors:
    encoder = _encoder(*model)
    if encoder.name != expected:
        raise OpenbookError(
            f"A Dask worker's copy of the embedder is {encoder.name}, but the book's is {expected}. "
            "Give every machine the same model files, and restart the workers.",
            code="dask_mismatch",
        )
    return encoder.embed(texts)
