"""serve and mcp."""

import logging
import signal
from contextlib import closing, suppress

import click

from openbook._cli.options import Asker, Place, on_book, scoped
from openbook._cli.output import say, show_problems
from openbook._errors import require
from openbook._types import SyncReport

_SERVER_MODULES = ("fastapi", "uvicorn", "mcp", "jwt", "prometheus_client", "opentelemetry.trace")


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs a key or a provider.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one.")
@click.option("--allow-host", metavar="NAME", multiple=True, help="A DNS name by which it is reached. Repeatable.")
@click.option("--watch", is_flag=True, help="Follow every source, and not only those that have a schedule.")
@click.option("--no-schedules", is_flag=True, help="Leave scheduled syncs to another process.")
@click.option("--connect-folder", metavar="PATH", multiple=True, help="Admins may connect what is in it. Repeatable.")
@click.option(
    "--connect-host",
    metavar="HOST[=VARIABLE]",
    multiple=True,
    help="A host or a database's URL that admins may connect, and the variable that holds its secret. For buckets "
    "and drives it starts with s3+https://, sharepoint+https:// or google-drive+https://. Repeatable.",
)
@on_book
def serve(
    place: Place,
    host: str,
    port: int,
    allow_host: tuple[str, ...],
    watch: bool,
    no_schedules: bool,
    connect_folder: tuple[str, ...],
    connect_host: tuple[str, ...],
) -> None:
    """Serve the web page, the HTTP API, OpenAI-compatible chat and MCP.

    \b
    openbook serve --connect-folder /srv/shares --connect-host wiki.example.org=WIKI_TOKEN
    """
    for module in _SERVER_MODULES:
        require(module, extra="server")
    from openbook._ingest.sources.reach import Reach
    from openbook._server.running import Server

    if watch and no_schedules:
        raise click.UsageError("--watch runs the schedules too. Give only one of --watch and --no-schedules.")
    reach = Reach(connect_folder, connect_host)
    _log_to_stderr()
    server = Server(book := place.open(create=True), host, port, allow_host, reach)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the book is closed, and its last traces kept.
    with suppress(KeyboardInterrupt):
        place.tell({"url": server.url}, f"Serving on {server.url}")
        if not server.guarded:
            say("This book has no key yet, so everyone on this machine is an admin. See `openbook key`.", err=True)
        if not book.list(limit=0).total:
            say(f"The book at {book.status().location} is empty. The page says how to fill it.", err=True)
        server.warm_up()
        server.run(syncing="everything" if watch else "nothing" if no_schedules else "schedules", on_sync=_show_sync)
    server.exit_if_busy()


@click.command()
@scoped
@on_book
def mcp(place: Place, asker: Asker) -> None:
    """Give an agent tools that search and read the book, by MCP on stdio. Without --as, it holds only `everyone`.

    \b
    openbook mcp --as staff --book /srv/handbook
    """
    require("mcp", extra="server")
    from openbook._server.agents import tools
    from openbook._server.lanes import Lanes

    _log_to_stderr()
    view = place.open().view(asker.names)
    view.list(where=asker.where, at=asker.at, limit=0)  # A missing book or a bad time fails now, where people look.
    with closing(Lanes()) as lanes:
        tools(lambda _: view, lanes, where=asker.where, at=asker.at).run("stdio")


def _log_to_stderr() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")


def _show_sync(report: SyncReport) -> None:
    say(f"Synced: {report.added:,} added, {report.updated:,} updated, {report.removed:,} removed.", err=True)
    show_problems("failed", report.failed)
    show_problems("warning", report.warnings)


COMMANDS = (serve, mcp)
