"""A real server on a free port of 127.0.0.1, in a thread of the test's own process."""

import threading
from contextlib import contextmanager

from openbook._server.running import Server


@contextmanager
def serving(book, *, allowed_hosts=(), reach=None, **running):
    """Yields its URL. The port is taken at once, so a request waits for the start by itself."""
    server = Server(book, "127.0.0.1", 0, allowed_hosts, reach)
    thread = threading.Thread(target=server.run, kwargs=running, daemon=True)
    thread.start()
    try:
        yield server.url
    finally:
        server.stop()
        thread.join(30)
        assert not thread.is_alive(), "The server did not stop."
