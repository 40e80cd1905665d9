"""correct and corrections."""

import click

from openbook._cli.options import Place, on_book
from openbook._cli.output import emit, one_line, say, show_problems, wrapped
from openbook._scope import readers_in_words
from openbook._types import Correction

_allow = click.option("--allow", metavar="WHO", multiple=True, help="Who gets it, or everyone. Repeatable.")
_overrules = click.option(
    "--overrules", metavar="ID", multiple=True, help="A page to watch for changes. [default: the one that answers now]"
)
_expect = click.option("--expect", metavar="TEXT", help="The words of it that `eval` looks for. [default: all]")


@click.command()
@click.argument("question")
@click.option("--answer", metavar="TEXT", required=True, help="What askers get, word for word.")
@_allow
@_overrules
@_expect
@on_book
def correct(
    place: Place, question: str, answer: str, allow: tuple[str, ...], overrules: tuple[str, ...], expect: str | None
) -> None:
    """Store an answer that you vouch for. It wins for that question, and most rewordings of it.

    \b
    openbook correct "How long do refunds take?" --answer "Five working days." --allow staff
    """
    book = place.open()
    _tell(place, book.correct(question, answer, allow=allow or None, overrules=overrules or None, expect=expect))


@click.group()
def corrections() -> None:
    """List, edit, confirm and remove corrections. ID is @corrections/3, or just 3.

    \b
    openbook corrections list
    """


@corrections.command("list")
@on_book
def list_corrections(place: Place) -> None:
    """List the corrections, newest first, with those that need a review marked.

    \b
    openbook corrections list
    """
    found = place.open().corrections.list()
    if place.as_json:
        emit({"corrections": found})
        return
    for one in found:
        _show(one)
        say()
    if not found:
        say("There are no corrections.", err=True)


@corrections.command()
@click.argument("id")
@click.option("--question", metavar="TEXT", help="Its new question.")
@click.option("--answer", metavar="TEXT", help="Its new answer.")
@_allow
@_overrules
@_expect
@on_book
def edit(
    place: Place,
    id: str,
    question: str | None,
    answer: str | None,
    allow: tuple[str, ...],
    overrules: tuple[str, ...],
    expect: str | None,
) -> None:
    """Change a correction. What is not given stays.

    \b
    openbook corrections edit 3 --answer "Three working days."
    """
    found = place.open().corrections.edit(
        id, question=question, answer=answer, allow=allow or None, overrules=overrules or None, expect=expect
    )
    _tell(place, found)


@corrections.command()
@click.argument("id")
@on_book
def confirm(place: Place, id: str) -> None:
    """Say that a correction still holds, after a page that it overrules has changed.

    \b
    openbook corrections confirm 3
    """
    _tell(place, place.open().corrections.confirm(id))


@corrections.command()
@click.argument("id")
@click.option("--erase", is_flag=True, help="Also destroy its history, and every stored copy of its text.")
@on_book
def remove(place: Place, id: str, erase: bool) -> None:
    """Remove a correction, so that the documents answer again.

    \b
    openbook corrections remove 3
    """
    place.open().corrections.remove(id, erase=erase)
    place.tell({"id": id}, f"{'Erased' if erase else 'Removed'} the correction {id}.")


def _tell(place: Place, one: Correction) -> None:
    if place.as_json:
        emit(one)
    else:
        _show(one)


def _show(one: Correction) -> None:
    say(f"{one.id}  {one_line(one.question)}", bold=True, end="")
    say("  (needs review)" if one.review else "", fg="yellow")
    say(wrapped(one.answer, indent=4))
    overrules = f" Overrules {', '.join(one.overrules)}." if one.overrules else " Watches no page."
    say(
        wrapped(f"By {one.author}, {one.date[:10]}, for {readers_in_words(one.readers)}.{overrules}", indent=4),
        dim=True,
    )
    show_problems("warning", (*one.review, *one.warnings))


COMMANDS = (correct, corrections)
