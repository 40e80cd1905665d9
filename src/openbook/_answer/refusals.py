"""Why there is no answer, and what to try."""

from collections.abc import Sequence

from openbook._types import Problem

NOTHING_FOUND = Problem(
    code="nothing_found",
    message="The search found nothing to answer from. Try other words or fewer filters.",
)
NOTHING_ASKED = Problem(code="declined", message="That names nothing to look for. Try asking it with its subject.")
NEEDS_ALL_ROWS = Problem(
    code="needs_all_rows",
    message="This needs every matching row, and a search reads only a few of them. "
    "Count in the source itself, or filter records with `openbook list --where`.",
)


def document_not_found(names: Sequence[str]) -> Problem:
    called = " or ".join(map(repr, names))
    message = f"There is no document called {called} to answer from. Check the name, or ask without it."
    return Problem(code="document_not_found", message=message)


def near_miss(asked: str, found: str = "") -> Problem:
    """`found` is what the closest passage has in the place of what was `asked`."""
    if found:
        reason = f"The closest passage is about {found!r}, not {asked!r}. If you meant {found!r}, ask about that."
    else:
        reason = f"The closest passage says nothing of {asked!r}. Check the spelling, or try asking without it."
    return Problem(code="declined", message=f"The documents don't seem to answer this. {reason}")


def declined(*, has_nearest: bool) -> Problem:
    return Problem(
        code="declined", message=f"The documents don't seem to answer this. {what_to_try(has_nearest=has_nearest)}"
    )


def what_to_try(*, has_nearest: bool) -> str:
    if has_nearest:
        return "Try reading the nearest passages, or ask again in their words."
    return "Try other words, or name the document that should say it."
