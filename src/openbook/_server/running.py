"""Start a server: check that it is safe to, take the port, and keep the book ready and fresh while it runs."""

import logging
import os
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import Literal

import uvicorn

from openbook._backstage import Backstage
from openbook._book import Book
from openbook._errors import OpenbookError, UsageError
from openbook._ingest.sources.reach import Reach
from openbook._owner.keys import is_guarded
from openbook._owner.watching import Watch
from openbook._server.app import create_app
from openbook._server.hosts import Hosts, is_loopback
from openbook._server.tokens import is_safe_address
from openbook._types import SyncReport

logger = logging.getLogger("openbook")

Syncing = Literal["nothing", "schedules", "everything"]

_GRACE_SECONDS = 10  # For requests to end after a signal. Docker waits as long before it kills.
_RETRY_SECONDS = 30
# Longer than clients (httpx 5) and load balancers (60) keep an idle connection, or a request can cross its closing.
_KEEP_ALIVE_SECONDS = 75


class Server:
    """It listens from the moment that it is made. `run` answers, until a signal or `stop`."""

    def __init__(
        self, book: Book, host: str, port: int, allowed_hosts: Sequence[str] = (), reach: Reach | None = None
    ) -> None:
        self.guarded = is_guarded(Backstage(book).store)
        _check(book, guarded=self.guarded, exposed=not is_loopback(host) or bool(allowed_hosts))
        self._book = book
        self._stopping = threading.Event()
        self._background: list[threading.Thread] = []
        self._app = create_app(book, Hosts(allowed_hosts, listening=host), reach)
        config = uvicorn.Config(
            self._app,
            log_config=None,
            access_log=False,
            proxy_headers=False,  # A header must never make a caller look local.
            server_header=False,
            ws="none",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        self._uvicorn = uvicorn.Server(config)
        self._socket = _listen(host, port)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}"

    def run(self, *, syncing: Syncing = "schedules", on_sync: Callable[[SyncReport], None] = lambda _: None) -> None:
        """It syncs the sources that are due, or watches them all, and passes on each report that has news."""
        self._app.state.syncing = syncing != "nothing" and Backstage(self._book).store.writable
        watching = partial(self._watch, on_sync, schedules_only=syncing == "schedules")
        watcher = self._app.state.syncing and self._start(watching, "watch")
        try:
            with closing(self._socket):
                self._uvicorn.run([self._socket])
        finally:
            self._stopping.set()
            if watcher:
                watcher.join(_GRACE_SECONDS)

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    def warm_up(self) -> None:
        """Start to load the models, so that the first question need not wait for them."""
        self._start(self._load_models, "load")

    def exit_if_busy(self) -> None:
        """End the process now if work outlives `run`. Python would wait for it, even on an LLM that never replies.

        The book needs no more than its last traces, since it is built to survive a kill.
        """
        if self._app.state.site.lanes.busy() or any(thread.is_alive() for thread in self._background):
            Backstage(self._book).wiring.recorder.flush()
            os._exit(0)

    def _start(self, work: Callable[[], None], name: str) -> threading.Thread:
        thread = threading.Thread(target=work, name=f"openbook-{name}", daemon=True)
        thread.start()
        self._background.append(thread)
        return thread

    def _load_models(self) -> None:
        wiring = Backstage(self._book).wiring
        try:
            settings = wiring.settings()
            drafting = wiring.reader() if wiring.llm(settings) is None else wiring.entailment()
            for model in (wiring.embedder(settings), wiring.reranker(settings), drafting):
                getattr(model, "load", lambda: None)()
        except OpenbookError as error:
            logger.warning("A model could not be loaded, and the next question will try again: %s", error)

    def _watch(self, on_sync: Callable[[SyncReport], None], *, schedules_only: bool) -> None:
        wiring = Backstage(self._book).wiring
        while not self._stopping.is_set():
            try:
                watch = Watch(wiring, None, stop=self._stopping, schedules_only=schedules_only)
                for report in watch.reports():
                    on_sync(report)
            except Exception as error:  # The book can still answer, so the server goes on.
                logger.error("Watching failed, and starts again in %d s: %r", _RETRY_SECONDS, error)
            self._stopping.wait(_RETRY_SECONDS)


def _check(book: Book, *, guarded: bool, exposed: bool) -> None:
    settings = Backstage(book).settings()
    if exposed and not guarded:
        raise UsageError(
            "This book has no key, so it is served only on loopback. Make one with `openbook key add NAME`, "
            "or set auth.issuer and auth.audience.",
            code="unguarded",
        )
    if settings.auth_issuer and not settings.auth_audience:
        raise UsageError(
            "auth.issuer is set without auth.audience, so tokens for any application would do. "
            "Run `openbook config auth.audience CLIENT_ID`.",
            code="bad_setting",
        )
    if settings.auth_issuer and not is_safe_address(settings.auth_issuer):
        raise UsageError("auth.issuer must be an https address. Change it with `openbook config`.", code="bad_setting")


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError, UnicodeError) as error:
        message = f"Can't listen on {host!r}, port {port}: {error}. Choose another with --host or --port."
        raise OpenbookError(message, code="cannot_listen") from None
    # A reply's head and body are two writes, and the second would wait 40 ms for the first one's ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
