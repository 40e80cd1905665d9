"""The options that many commands share, and what they turn into."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, TypedDict

import click

from openbook._book import Book
from openbook._cli.output import emit, say
from openbook._scope import FILTER_FORMS, parse_filters
from openbook._types import Where
from openbook._view import View

DEFAULT_BOOK = ".openbook"

Command = Callable[..., int | None]


@dataclass(frozen=True)
class Place:
    """--book and --json."""

    location: str | None
    as_json: bool

    def open(self, *, create: bool = False, llm: str | None = None) -> Book:
        """The book, which closes when the command ends."""
        return click.get_current_context().with_resource(Book(self._found(), create=create, llm=llm))

    def tell(self, result: object, sentence: str) -> None:
        """Print the result for a program, or the sentence for a person."""
        if self.as_json:
            emit(result)
        else:
            say(sentence)

    def _found(self) -> str | Path:
        if self.location is not None:
            return self.location
        if named := os.environ.get("OPENBOOK_BOOK"):
            return named
        above = (folder / DEFAULT_BOOK for folder in (Path.cwd(), *Path.cwd().parents))
        return next((book for book in above if book.is_dir()), DEFAULT_BOOK)


class ScopeKeywords(TypedDict):
    names: tuple[str, ...] | None
    where: list[Where]
    at: str | None


@dataclass(frozen=True)
class Asker:
    """--as, --where and --at."""

    names: tuple[str, ...]
    where: list[Where]
    at: str | None

    @property
    def scope(self) -> ScopeKeywords:
        """As the keywords of the owner's measuring methods, to which no names mean the owner."""
        return {"names": self.names or None, "where": self.where, "at": self.at}

    def view(self, book: Book) -> View:
        return book.view(self.names) if self.names else book


def on_book(command: Command) -> Command:
    """Pass the command a `Place`, as `place`."""

    @click.option(
        "--book",
        metavar="LOCATION",
        help="A folder or a postgresql:// URL. [default: $OPENBOOK_BOOK, or .openbook here or above]",
    )
    @click.option("--json", "as_json", is_flag=True, help="Print the result, or the error, as JSON.")
    @wraps(command)
    def run(*, book: str | None, as_json: bool, **rest: Any) -> int | None:
        return command(place=Place(book, as_json), **rest)

    return run


def scoped(command: Command) -> Command:
    """Pass the command an `Asker`, as `asker`."""

    @click.option("--as", "names", metavar="WHO", multiple=True, help="See only what this name may see. Repeatable.")
    @click.option("--where", metavar="FILTER", multiple=True, help=f"{FILTER_FORMS}. Repeatable.")
    @click.option("--at", metavar="TIME", help="Read the book as it stood then, as in 2024-03-01.")
    @wraps(command)
    def run(*, names: tuple[str, ...], where: tuple[str, ...], at: str | None, **rest: Any) -> int | None:
        return command(asker=Asker(names, parse_filters(where), at), **rest)

    return run
