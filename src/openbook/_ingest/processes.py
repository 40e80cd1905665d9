"""Other processes that a sync hands work to: both ends of the pipe.

They are plain subprocesses. multiprocessing would run the caller's script again, or fork its threads, and is
refused inside a daemon process such as a Dask worker. Each message is one pickle.
"""

import contextlib
import ctypes
import gc
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import IO, Any, TypeVar

Result = TypeVar("Result")

OUT_OF_MEMORY = 86  # An exit status that neither Python nor a signal gives.

# It imports from where the caller does. -P keeps a stray json.py in the current folder out of it.
_START = "import json, sys; sys.path[:] = json.loads(sys.argv[1]); from {} import serve; serve(*map(int, sys.argv[2:]))"
# One thread each, since there is a process for every core.
_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "ORT_DISABLE_TELEMETRY": "1"}
_PR_SET_PDEATHSIG = 1  # From linux/prctl.h.
_PIPE_BYTES = 2**20  # Linux's usual limit. A reader must win the interpreter's lock again for each pipeful.


def start(module: str, *numbers: int, stderr: IO[bytes] | int) -> subprocess.Popen[bytes]:
    """Run that module's `serve`. On Linux the process ends with the thread that calls this."""
    paths = json.dumps([str(path) for path in sys.path if path])
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _START.format(module), paths, *map(str, numbers)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=os.environ | _ENVIRONMENT,
        # A group of its own keeps the terminal's Ctrl-C from it. Its parent ends it instead.
        process_group=0,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    for stream in filter(None, (process.stdin, process.stdout)):
        with contextlib.suppress(OSError):  # Closing flushes, and the other end is gone.
            stream.close()


def conversation() -> tuple[Iterator[Any], Callable[[object], None]]:
    """For `serve`: what the parent sends, and how to reply. From now on this process ends when its parent does."""
    # Native libraries print to descriptor 1 too, so the replies move to one that they don't know.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if sys.platform == "linux":
        import fcntl

        # Work that hangs while it holds the interpreter's lock would keep `_listen` from running.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        with contextlib.suppress(OSError):
            for pipe in (0, replies.fileno()):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def reply(message: object) -> None:
        pickle.dump(message, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()

    received: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(received,), daemon=True).start()
    return iter(received.get, None), reply


def _listen(received: "SimpleQueue[Any]") -> None:
    """The input closes when the parent ends, however it ends, and then so does this process."""
    try:
        while True:
            received.put(pickle.load(sys.stdin.buffer))
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    finally:
        os._exit(0)


class Aide:
    """A process that makes calls in turn, only to save time. If one fails, for any reason, the caller makes it."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="openbook-aide")
        self._process = self._thread.submit(start, __name__, stderr=subprocess.DEVNULL)

    def call(self, work: Callable[[], Result]) -> Future[Result]:
        return self._thread.submit(self._call, work)

    def close(self) -> None:
        if not self._process.exception():
            self._process.result().kill()
        self._thread.shutdown(cancel_futures=True)
        if not self._process.exception():
            end(self._process.result())

    def _call(self, work: Callable[[], Any]) -> Any:
        process = self._process.result()
        assert process.stdin and process.stdout
        process.stdin.write(pickle.dumps(work, pickle.HIGHEST_PROTOCOL))
        process.stdin.flush()
        return pickle.loads(pickle.load(process.stdout))


def serve() -> None:
    """An aide's side. An exception ends it."""
    gc.set_threshold(50_000)  # It makes many small objects and hardly a cycle.
    calls, reply = conversation()
    try:
        for work in calls:
            reply(pickle.dumps(work(), pickle.HIGHEST_PROTOCOL))  # Wrapped, so that the parent reads it in one go.
    finally:
        os._exit(1)
