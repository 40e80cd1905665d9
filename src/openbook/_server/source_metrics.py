"""Each source's freshness, for Prometheus. It is read from the book at each scrape, so every server says the same."""

import logging
from collections.abc import Callable
from datetime import datetime

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from openbook._backstage import Backstage
from openbook._book import Book
from openbook._errors import OpenbookError
from openbook._owner import freshness
from openbook._types import SourceStatus

logger = logging.getLogger("openbook")

_SERIES: dict[str, tuple[str, Callable[[SourceStatus], float]]] = {
    "last_success_timestamp_seconds": (
        "When it was last listed to its end; 0 if never.",
        lambda one: datetime.fromisoformat(one.last_sync).timestamp() if one.last_sync else 0,
    ),
    "schedule_seconds": ("How often it is to be synced; 0 with no schedule.", lambda one: one.every or 0),
    "failing": ("1 if its last sync failed, or its folder has vanished.", lambda one: one.health == "failing"),
    "overdue": ("1 if it has missed a turn of its schedule, and is not failing.", lambda one: one.health == "overdue"),
    "failures": ("Syncs in a row that failed.", lambda one: one.failures),
    "documents": ("Current documents.", lambda one: one.documents),
    "failed_documents": ("Files that could not be read.", lambda one: one.failed_documents),
    "backlog_chunks": ("Chunks that wait for a vector.", lambda one: one.unembedded),
}


def source_metrics(book: Book) -> bytes:
    registry = CollectorRegistry()
    readable = Gauge("openbook_book_readable", "0 if the sources' series could not be read.", registry=registry)
    try:
        sources = freshness.of_sources(Backstage(book).wiring)
    except OpenbookError as error:  # The server's own series matter most in an outage.
        logger.error("The sources' metrics could not be read: %r", error.message)
    else:
        readable.set(1)
        for name, (meaning, measure) in _SERIES.items():
            series = Gauge(f"openbook_source_{name}", meaning, ["source"], registry=registry)
            for one in sources:
                series.labels(one.name).set(measure(one))
    return generate_latest(registry)
