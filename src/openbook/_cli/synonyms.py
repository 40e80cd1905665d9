"""synonyms."""

import click

from openbook._cli.options import Place, on_book
from openbook._cli.output import emit, say, show_table


@click.group()
def synonyms() -> None:
    """Teach the book the team's own words.

    \b
    openbook synonyms add PTO "annual leave"
    """


@synonyms.command("add")
@click.argument("words", metavar="WORD WORD...", nargs=-1, required=True)
@on_book
def add(place: Place, words: tuple[str, ...]) -> None:
    """Make words mean the same. Put a phrase in quotes.

    \b
    openbook synonyms add PTO "annual leave" holiday
    """
    group = place.open().synonyms.add(*words)
    place.tell({"words": group}, f"These now mean the same: {', '.join(group)}.")


@synonyms.command("list")
@on_book
def list_groups(place: Place) -> None:
    """List the groups of synonyms.

    \b
    openbook synonyms list
    """
    groups = place.open().synonyms.list()
    place.tell({"synonyms": groups}, "\n".join(", ".join(group) for group in groups) or "There are no synonyms.")


@synonyms.command("remove")
@click.argument("word")
@on_book
def remove(place: Place, word: str) -> None:
    """Take a word out of its group.

    \b
    openbook synonyms remove holiday
    """
    place.open().synonyms.remove(word)
    place.tell({"word": word}, f"{word} is no longer a synonym.")


@synonyms.command("suggest")
@on_book
def suggest(place: Place) -> None:
    """Show the words that people changed when a question was refused and their next try was answered.

    \b
    openbook synonyms suggest
    """
    found = place.open().synonyms.suggest()
    if place.as_json:
        emit({"suggestions": found})
    elif found:
        rows = [(*one.words, one.times, one.refused) for one in found]
        show_table(rows, ("Refused", "Answered", "Times", "For example"))
        say("Add those that mean the same with `openbook synonyms add`.", err=True)
    else:
        say("There is nothing to suggest yet.", err=True)


COMMANDS = (synonyms,)
