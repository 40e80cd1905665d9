"""A result as sections of tables and charts. The terminal and the HTML page both draw from this, so they agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Bar(NamedTuple):
    """`low` and `high` are the ends of its whisker, if it has one."""

    label: str
    value: float
    text: str
    low: float | None = None
    high: float | None = None


class Point(NamedTuple):
    label: str
    x: float
    y: float
    low: float
    high: float
    marked: bool


@dataclass(frozen=True)
class Bars:
    title: str
    bars: Sequence[Bar]
    full: float | None = None  # The value of a bar that fills the chart; else that of the longest.


@dataclass(frozen=True)
class Scatter:
    x_title: str
    y_title: str
    points: Sequence[Point]


@dataclass(frozen=True, kw_only=True)
class Section:
    """A terminal leaves out the chart, and shows only the first `brief` rows if that is set."""

    title: str
    note: str = ""
    chart: Bars | Scatter | None = None
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    brief: int | None = None
    prose: bool = False  # Each row ends in a paragraph, which is too long for a terminal's column.
