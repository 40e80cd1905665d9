"""The process in which files are parsed. It takes files on its input, and gives readings on its output.

None on the output means "still working", and restarts the pool's clock.
So does the path of the member that is now being read, which takes the blame if this process dies.
"""

import os
import sys
import threading
import time

from openbook._ingest.parsers import parse
from openbook._ingest.parsers.file import on_progress
from openbook._ingest.processes import OUT_OF_MEMORY, conversation


def serve(memory: int) -> None:
    files, reply = conversation()
    _confine(memory)
    on_progress.set(reply)
    for file in files:
        reply(parse(*file))


def _confine(memory: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (memory if hard < 0 else min(memory, hard), hard))
        return

    def watch() -> None:  # macOS enforces no limit on memory, and reports the peak in bytes.
        while resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < memory:
            time.sleep(0.1)
        os._exit(OUT_OF_MEMORY)

    threading.Thread(target=watch, daemon=True).start()
