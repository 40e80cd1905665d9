"""add, sync, remove, prune and copies."""

from contextlib import suppress
from typing import Any, Literal

import click
from click.core import ParameterSource

from openbook._cli.options import Place, on_book
from openbook._cli.output import DONE, FAILED, emit, say, show_problems
from openbook._cli.progress import progress_shown
from openbook._scope import Untyped
from openbook._text.amounts import counted, file_size, money, rough_duration
from openbook._text.durations import seconds_of
from openbook._types import Estimate, SyncReport

no_vectors_option = click.option(
    "--no-vectors", is_flag=True, help="Stop once keyword search works; `sync` embeds the rest."
)
dask_option = click.option("--dask", metavar="ADDRESS", help="Parse and embed on the Dask cluster with this scheduler.")


def show_report(report: SyncReport, *, err: bool = False) -> None:
    show_problems("skipped", report.skipped)
    show_problems("warning", report.warnings)
    show_problems("failed", report.failed)
    counts = {
        "added": report.added,
        "updated": report.updated,
        "unchanged": report.unchanged,
        "removed": report.removed,
        "skipped": len(report.skipped),
        "failed": len(report.failed),
    }
    summary = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "no documents"
    if report.widened:
        summary += f"; {counted(report.widened, 'document')} {'would gain' if report.estimate else 'gained'} readers"
    if report.estimate:
        say(f"Dry run: {summary}. Nothing was stored.\n{_estimated(report.estimate)}")
    else:
        say(f"{summary.capitalize()}; {counted(report.embedded, 'chunk')} embedded.", err=err)


def _estimated(estimate: Estimate) -> str:
    time = "an unknown time" if estimate.seconds is None else f"about {rough_duration(estimate.seconds)}"
    cost = "an unknown price" if estimate.cost is None else money(estimate.cost)
    return (
        f"It would embed {counted(estimate.chunks, 'chunk')} ({counted(estimate.tokens, 'token')}) into "
        f"{file_size(estimate.vector_bytes)} of vectors, in {time}, for {cost}."
    )


def _finish(report: SyncReport, place: Place) -> int:
    (emit if place.as_json else show_report)(report)
    return FAILED if report.failed else DONE


def _metadata(pairs: tuple[str, ...]) -> dict[str, Any] | None:
    """A value is a number or a truth value when it spells one exactly, so 0042 stays text."""
    metadata = {}
    for pair in pairs:
        key, sign, value = pair.partition("=")
        if not (sign and key):
            raise click.UsageError(f"--meta takes KEY=VALUE, not {pair!r}.")
        typed = Untyped(value).typed()
        metadata[key] = value if isinstance(typed, float) and str(typed) != value else typed
    return metadata or None


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--name", help="The first part of its documents' ids. [default: its folder or file name]")
@click.option(
    "--allow", metavar="WHO", multiple=True, help="Who may see it; replaces the list. Repeatable. [default: everyone]"
)
@click.option("--meta", metavar="KEY=VALUE", multiple=True, help="Metadata for all its documents. Repeatable.")
@click.option(
    "--exclude", metavar="GLOB", multiple=True, help="Leave these out from now on, as in .gitignore. Repeatable."
)
@click.option("--include", metavar="GLOB", multiple=True, help="Lift this earlier --exclude. Repeatable.")
@click.option("--every", metavar="DURATION", help="How often `serve` and `sync --watch` sync it: 15m, 6h, 1d, or off.")
@click.option(
    "--weight", type=float, metavar="N", help="Favour it in ranking with 2, or the others with 0.5. [default: 1]"
)
@click.option("--link", metavar="URL", help="The web address at which readers open this folder's files, or off.")
@no_vectors_option
@click.option("--dry-run", is_flag=True, help="Size the job, and store nothing.")
@dask_option
@on_book
def add(
    place: Place,
    sources: tuple[str, ...],
    name: str | None,
    allow: tuple[str, ...],
    meta: tuple[str, ...],
    exclude: tuple[str, ...],
    include: tuple[str, ...],
    every: str | None,
    weight: float | None,
    link: str | None,
    no_vectors: bool,
    dry_run: bool,
    dask: str | None,
) -> int:
    """Remember a folder, file, URL or NAME.source.toml, and index it. Adding it again syncs it.

    \b
    openbook add docs/ --allow staff --meta team=hr --exclude "drafts/"
    """
    if every and every.strip().isdecimal() and every.strip("0 "):  # Read as seconds, "15" would hammer the source.
        raise click.UsageError("--every needs a unit, as in 15m, 6h or 1d.")
    with progress_shown() as progress:
        report = place.open(create=True).add(
            sources,
            name=name,
            allow=allow or None,
            metadata=_metadata(meta),
            exclude=exclude or None,
            include=include or None,
            every=every,
            weight=weight,
            link=link,
            vectors=not no_vectors,
            dry_run=dry_run,
            dask=dask,
            progress=progress,
        )
    return _finish(report, place)


@click.command()
@click.argument("name", required=False)
@click.option("--watch", is_flag=True, help="Keep following changes until Ctrl-C. With --json, print a line for each.")
@click.option(
    "--every", default="5m", show_default=True, metavar="DURATION", help="With --watch, for sources with no schedule."
)
@click.option("--force", is_flag=True, help="Accept a source or a folder that is suddenly empty.")
@no_vectors_option
@dask_option
@on_book
def sync(
    place: Place, name: str | None, watch: bool, every: str, force: bool, no_vectors: bool, dask: str | None
) -> int:
    """Take in edits, deletions and permission changes, and re-index after a change of settings.

    \b
    openbook sync --watch
    """
    if watch:
        if force or dask:
            raise click.UsageError("--watch goes with neither --force nor --dask. Run such a sync once, first.")
        with suppress(KeyboardInterrupt), progress_shown() as progress:
            for report in place.open().watch(name, every=seconds_of(every), vectors=not no_vectors, progress=progress):
                _finish(report, place)
        return DONE
    if click.get_current_context().get_parameter_source("every") is not ParameterSource.DEFAULT:
        raise click.UsageError("--every needs --watch.")
    with progress_shown() as progress:
        report = place.open().sync(name, force=force, vectors=not no_vectors, dask=dask, progress=progress)
    return _finish(report, place)


@click.command()
@click.argument("name")
@click.option("--erase", is_flag=True, help="Also destroy its history and every stored copy of its text.")
@on_book
def remove(place: Place, name: str, erase: bool) -> None:
    """Remove a source or a document. A sync does not bring it back; an `add` that names it does.

    \b
    openbook remove docs/hr/salaries.md --erase
    """
    report = place.open().remove(name, erase=erase)
    if place.as_json:
        emit(report)
    else:
        show_problems("warning", report.warnings)
        history = "every version is erased" if erase else "only the owner can read its history"
        say(f"{counted(report.removed, 'document')} removed; {history}.")


@click.command()
@click.option("--before", metavar="TIME", required=True, help="Versions that had ended by then go.")
@on_book
def prune(place: Place, before: str) -> None:
    """Delete old versions. Current ones always stay.

    \b
    openbook prune --before 2024-01-01
    """
    pruned = place.open().prune(before)
    place.tell({"pruned": pruned}, f"{counted(pruned, 'version')} deleted.")


@click.command()
@click.argument("document")
@click.argument("ruling", type=click.Choice(["current", "separate", "auto"]))
@on_book
def copies(place: Place, document: str, ruling: Literal["current", "separate", "auto"]) -> None:
    """Overrule the copies that `status` lists: make one current, say that it is separate, or go back to auto.

    \b
    openbook copies docs/travel-policy.md current
    """
    place.open().copies(document, ruling)
    place.tell({"document": document, "ruling": ruling}, f"{document} is now {ruling}.")


COMMANDS = (add, sync, remove, prune, copies)
