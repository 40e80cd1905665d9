"""Presentations. Each slide is a page, its title is a heading, and the speaker's notes follow it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from openbook._ingest.parsers import writing
from openbook._ingest.parsers.problems import left_out_as_hidden
from openbook._types import Page, Problem

DECK_TITLE_LEVEL, SLIDE_TITLE_LEVEL = 1, 2


class Slide(NamedTuple):
    """The Markdown of each shape on it, and of each in its notes."""

    shapes: Iterable[str]
    notes: Iterable[str]


def deck_text(slides: Iterable[Slide | None]) -> tuple[str, tuple[Page, ...], Iterator[Problem]]:
    """The text, its pages and the warnings. None stands for a hidden slide, which keeps its number."""
    texts, hidden = [], []
    for number, slide in enumerate(slides, start=1):
        texts.append(_text(slide) if slide else "")
        if not slide:
            hidden.append(f"slide {number}")
    return *writing.paged(texts), left_out_as_hidden(hidden)


def _text(slide: Slide) -> str:
    """The title comes first, wherever it lies in the stack of shapes."""
    shapes, notes = sorted(slide.shapes, key=lambda shape: not shape.startswith("#")), writing.blocks(slide.notes)
    return writing.blocks([*shapes, notes and f"Notes: {notes}"])
