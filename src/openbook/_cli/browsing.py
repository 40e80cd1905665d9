"""list, show and status."""

import json
import shlex

import click

from openbook._cli.options import Asker, Place, on_book, scoped
from openbook._cli.output import DONE, FAILED, emit, one_line, say, show_problems, show_table
from openbook._scope import readers_in_words
from openbook._text.amounts import counted, file_size
from openbook._text.durations import in_words
from openbook._types import Readers, Status, StoredDocument


@click.command("list")
@click.option("--limit", type=int, help="At most this many. [default: all]")
@click.option("--offset", type=int, default=0, help="Skip this many.")
@scoped
@on_book
def list_documents(place: Place, asker: Asker, limit: int | None, offset: int) -> None:
    """List the documents.

    \b
    openbook list --where "date>=2024"
    """
    listing = asker.view(place.open()).list(where=asker.where, at=asker.at, limit=limit, offset=offset)
    if place.as_json:
        emit(listing)
        return
    rows = [
        (one.document, one.version, str(one.metadata.get("date", ""))[:10], *_readers(one.readers), one.title)
        for one in listing.documents
    ]
    if rows:
        show_table(rows, ("Document", "Version", "Date", *(() if asker.names else ("Readers",)), "Title"))
    part = f"{len(rows):,} of " if len(rows) < listing.total else ""
    say(part + counted(listing.total, "document"), err=True, dim=True)


@click.command()
@click.argument("document")
@click.option("--version", type=int, help="This version. [default: the current one]")
@click.option("--diff", type=int, metavar="VERSION", help="Show what changed since this version.")
@scoped
@on_book
def show(place: Place, asker: Asker, document: str, version: int | None, diff: int | None) -> None:
    """Show one document as it was read and cut, with its versions.

    \b
    openbook show docs/hr/leave.md --diff 1
    """
    shown = asker.view(place.open()).show(document, version, diff=diff, where=asker.where, at=asker.at)
    if place.as_json:
        emit(shown)
        return
    facts = [("Document", shown.document), ("Title", shown.title), ("Link", shown.uri)]
    facts += [("Readers", words) for words in _readers(shown.readers)]
    facts += [
        (key, held if isinstance(held, str) else json.dumps(held, ensure_ascii=False))
        for key, held in shown.metadata.items()
    ]
    for one in shown.versions:
        ended = f" until {_minute(one.until)}" if one.until else ""
        mark = " (shown)" if one.version == shown.version else ""
        facts.append((f"Version {one.version}", f"since {_minute(one.since)}{ended}{mark}"))
    for number, figure in enumerate(shown.figures, start=1):
        facts.append((f"Figure {number}", figure.caption or shown.text[figure.start : figure.end][:80]))
    show_table(fact for fact in facts if fact[1])
    say()
    if shown.diff is None:
        _draw_cuts(shown)
    else:
        for line in (shown.diff or "The text is the same.").splitlines():
            say(line, fg={"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))


def _readers(readers: Readers | None) -> list[str]:
    return [] if readers is None else [readers_in_words(readers)]


def _draw_cuts(shown: StoredDocument) -> None:
    covered = 0
    for number, chunk in enumerate(shown.chunks, start=1):
        notes = [f"chunk {number}", f"{chunk.start}-{chunk.end}", chunk.page and f"page {chunk.page}", chunk.section]
        say(f"--- {one_line(', '.join(str(note) for note in notes if note))} ---", fg="cyan")
        fresh = min(max(covered, chunk.start), chunk.end)
        say(shown.text[chunk.start : fresh], end="", dim=True)  # The overlap.
        say(shown.text[fresh : chunk.end])
        covered = chunk.end


def _minute(time: str | None) -> str:
    return f"{time[:16].replace('T', ' ')} UTC" if time else "never"


@click.command()
@click.option("--verify", is_flag=True, help="Read the whole book in search of damage; exit status 1 if there is any.")
@click.option("--check", is_flag=True, help="Exit status 1 if a source is failing or overdue.")
@on_book
def status(place: Place, verify: bool, check: bool) -> int:
    """Show the sources, failures, size and health.

    \b
    openbook status --check
    """
    found = place.open().status(verify=verify)
    damaged = any(problem.code == "book_damaged" for problem in found.failed)
    if place.as_json:
        emit(found)
    else:
        _show_status(found)
        if verify and not damaged:
            say("Verified: no damage.", fg="green")
    return FAILED if damaged or (check and any(one.health != "ok" for one in found.sources)) else DONE


def _show_status(found: Status) -> None:
    say(found.location, bold=True)
    sizes = (counted(found.documents, "document"), counted(found.versions, "version"), counted(found.chunks, "chunk"))
    say(f"{', '.join(sizes)}, {file_size(found.bytes)}\n")
    rows = [
        (
            one.name,
            f"{one.documents:,}",
            readers_in_words(one.allow),
            one.health,
            in_words(one.every) if one.every else "-",
            _minute(one.last_sync),
            one.location,
        )
        for one in found.sources
    ]
    if rows:
        show_table(rows, ("Source", "Documents", "Allows", "Health", "Every", "Last good sync", "Location"))
    for one in found.sources:
        if one.link:
            say(one_line(f"{one.name} links to {one.link}"))
        if one.exclude:
            say(one_line(f"{one.name} excludes: {shlex.join(one.exclude)}"))
    for group in found.copies:
        say(one_line(f"copies: {group.current} is current; older are {', '.join(group.older)}"))
    for label, problems in (("skipped", found.skipped), ("warning", found.warnings), ("failed", found.failed)):
        show_problems(label, problems, every=True)


COMMANDS = (list_documents, show, status)
