"""The process in which files are parsed. It takes files on its input, and gives readings on its output.

Each message is one pickle. None on the output means "still working", and restarts the pool's clock.
So does the path of the member that is now being read, which takes the blame if this process dies.
"""

import ctypes
import os
import pickle
import signal
import sys
import threading
import time
from queue import SimpleQueue

from openbook._ingest.parsed import Reading
from openbook._ingest.parsers import parse
from openbook._ingest.parsers.file import on_progress
from openbook._types import Problem

OUT_OF_MEMORY = 86  # An exit status that neither Python nor a signal gives.
_PR_SET_PDEATHSIG = 1  # From linux/prctl.h.


def serve(memory: int) -> None:
    # Native libraries print to descriptor 1 too, so the replies move to one that they don't know.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    _confine(memory)

    def reply(message: Reading | str | None) -> None:
        pickle.dump(message, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()

    on_progress.set(reply)
    files: SimpleQueue[tuple[str, bytes, list[Problem]]] = SimpleQueue()
    threading.Thread(target=_listen, args=(files,), daemon=True).start()
    while True:
        reply(parse(*files.get()))


def _listen(files: "SimpleQueue[tuple[str, bytes, list[Problem]]]") -> None:
    """The input closes when the parent ends, however it ends, and then so does this process."""
    try:
        while True:
            files.put(pickle.load(sys.stdin.buffer))
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    finally:
        os._exit(0)


def _confine(memory: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (memory if hard < 0 else min(memory, hard), hard))
        # A parser that hangs while it holds the interpreter's lock would keep `_listen` from running.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        return

    def watch() -> None:  # macOS enforces no limit on memory, and reports the peak in bytes.
        while resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < memory:
            time.sleep(0.1)
        os._exit(OUT_OF_MEMORY)

    threading.Thread(target=watch, daemon=True).start()
