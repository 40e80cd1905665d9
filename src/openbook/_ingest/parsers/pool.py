"""Parse files in other processes, so that a crash, a hang or a flood of memory costs one file.

Each worker has one thread here that feeds it, times it, and replaces it when it dies.
"""

import os
import pickle
import re
import tempfile
import threading
from concurrent.futures import CancelledError, Future
from dataclasses import replace
from queue import SimpleQueue
from typing import Self

from openbook import _limits
from openbook._ingest import processes
from openbook._ingest.parsed import Reading
from openbook._ingest.parsers import kinds, parse
from openbook._ingest.parsers.file import File
from openbook._models.cores import cores
from openbook._types import Problem

_ALLOCATION_FAILED = (b"memory allocation of", b"MemoryError", b"bad_alloc")  # As Rust, Python and C++ say it.
_NOT_ONLY_TEXT = re.compile(rb"data:\S{0,100},|<tr\b", re.IGNORECASE)
_FATAL_MEMBERS = 5  # Each costs another reading of the archive from its start, and perhaps a whole timeout.


class ParserPool:
    """Safe to share between threads. Leaving the `with` block cancels what is unfinished, and ends the workers."""

    def __init__(
        self,
        workers: int | None = None,
        *,
        seconds: float = _limits.PARSE_SECONDS,
        memory: int = _limits.PARSE_MEMORY_BYTES,
    ) -> None:
        self._size = min(workers or cores(), cores())
        self._seconds = seconds
        self._memory = memory
        self._jobs: SimpleQueue[tuple[File, Future[Reading]] | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._threads: list[threading.Thread] = []
        self._workers: set[_Worker] = set()
        self._unfinished = 0
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def submit(self, name: str, content: bytes) -> Future[Reading]:
        future: Future[Reading] = Future()
        file = File(name, content)
        if len(content) > _limits.FILE_BYTES or not content or not _needs_worker(file):
            future.set_result(parse(name, content))
            return future
        with self._lock:
            if self._closed:
                raise RuntimeError("This pool is closed.")
            self._unfinished += 1
            if len(self._threads) < min(self._unfinished, self._size):
                self._threads.append(threading.Thread(target=self._feed, name="openbook-parser", daemon=True))
                self._threads[-1].start()
            self._jobs.put((file, future))
        return future

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._workers:
                worker.process.kill()
            for _ in self._threads:
                self._jobs.put(None)
        for thread in self._threads:
            thread.join()

    def _feed(self) -> None:
        worker = None
        while job := self._jobs.get():
            file, future = job
            if self._closed:
                future.cancel()
            outcome: Reading | BaseException | None = None
            if future.set_running_or_notify_cancel():
                try:
                    fatal: list[Problem] = []
                    while outcome is None:
                        worker = self._alive(worker)
                        outcome = worker.read(file, fatal, self._seconds)
                        if worker.member and len(fatal) < _FATAL_MEMBERS:
                            fatal.append(replace(outcome.failures[0], document=worker.member))
                            outcome = None
                except Exception as error:
                    outcome = _failed("parse_crashed", f"No process could read it ({error}). Run the command again.")
                outcome = CancelledError() if self._closed else outcome
            with self._lock:
                self._unfinished -= 1
            if isinstance(outcome, BaseException):
                future.set_exception(outcome)
            elif outcome:
                future.set_result(outcome)
            del job, file, future, outcome  # Or an idle thread would keep a large file in memory.
        if worker:
            worker.end()

    def _alive(self, worker: "_Worker | None") -> "_Worker":
        with self._lock:
            if self._closed:
                raise RuntimeError("the pool is closed")
            if worker and worker.process.poll() is None:
                return worker
            if worker:
                worker.end()
                self._workers.discard(worker)
            worker = _Worker(self._memory)
            self._workers.add(worker)
            return worker


class _Worker:
    def __init__(self, memory: int) -> None:
        self._memory = memory
        self._printed = tempfile.TemporaryFile()  # noqa: SIM115  Closed by `end`.
        self._timed_out = False
        self.member = ""  # The member of an archive that it is reading, or that it died in.
        self.process = processes.start("openbook._ingest.parsers.worker", memory, stderr=self._printed)

    def read(self, file: File, fatal: list[Problem], seconds: float) -> Reading:
        assert self.process.stdin and self.process.stdout
        self._printed.seek(0)
        self._printed.truncate()
        sent, self.member = False, ""
        while True:
            clock = threading.Timer(seconds, self._time_out)
            clock.daemon = True
            clock.start()
            try:
                if not sent:
                    pickle.dump((file.name, file.content, fatal), self.process.stdin, pickle.HIGHEST_PROTOCOL)
                    self.process.stdin.flush()
                    sent = True
                message: Reading | str | None = pickle.load(self.process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                self.process.wait()
                return self._cause_of_death(seconds)
            finally:
                clock.cancel()
            if isinstance(message, Reading):
                self.member = ""
                return message
            self.member = self.member if message is None else message

    def end(self) -> None:
        processes.end(self.process)
        self._printed.close()

    def _time_out(self) -> None:
        self._timed_out = True
        self.process.kill()

    def _cause_of_death(self, seconds: float) -> Reading:
        if self._timed_out:
            return _failed("parse_timeout", f"Reading it took over {seconds:g} seconds. Split it, or save it again.")
        self._printed.seek(max(0, self._printed.seek(0, os.SEEK_END) - 4096))
        printed = self._printed.read()
        if self.process.returncode == processes.OUT_OF_MEMORY or any(sign in printed for sign in _ALLOCATION_FAILED):
            size = self._memory // _limits.MIB
            return _failed("parse_memory", f"Reading it took over {size:,} MiB of memory. Split it into smaller files.")
        return _failed(
            "parse_crashed",
            f"The process that read it ended with status {self.process.returncode}. "
            "Open the file in its own program, and save it again.",
        )


def _failed(code: str, message: str) -> Reading:
    return Reading(failures=(Problem(document="", code=code, message=message),))


def _needs_worker(file: File) -> bool:
    """Markdown that holds a picture or HTML is given to native parsers too. It may be in UTF-16."""
    return kinds.needs_isolation(file) or bool(_NOT_ONLY_TEXT.search(file.content.replace(b"\0", b"")))
