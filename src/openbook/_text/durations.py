"""Lengths of time, as people type them: 90s, 15m, 1h30m, 2 days."""

import re
from datetime import timedelta
from typing import TypeAlias

from openbook._errors import UsageError

Duration: TypeAlias = str | float | timedelta

_UNITS = {"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}
_SPELLINGS = {
    spelling: seconds
    for unit, seconds in _UNITS.items()
    for spelling in (unit[0], unit, f"{unit}s", *{"minute": ("min",), "second": ("sec", "")}.get(unit, ()))
}
_PART = r"(\d{1,9}(?:\.\d+)?) *([a-z]*)"
_LONGEST = 366 * _UNITS["day"]


def seconds_of(given: Duration) -> int:
    """A bare number is seconds. "off" and 0 give 0."""
    text = str(given.total_seconds() if isinstance(given, timedelta) else given).strip().lower()
    if text in ("off", "0", "0.0"):
        return 0
    parts = re.findall(_PART, text)
    is_whole = parts and not re.sub(_PART, "", text).strip() and all(unit in _SPELLINGS for _, unit in parts)
    if is_whole and (len(parts) == 1 or all(unit for _, unit in parts)):  # 1h30 means minutes to some.
        seconds = sum(float(number) * _SPELLINGS[unit] for number, unit in parts)
        if 1 <= seconds <= _LONGEST:
            return round(seconds)
    message = f"Can't read the duration {given!r:.40}. Write one from a second to a year, as in 15m, 6h or 1d; or off."
    raise UsageError(message, code="bad_argument")


def in_words(seconds: int) -> str:
    """What follows "every"."""
    unit, size = next((unit, size) for unit, size in _UNITS.items() if seconds % size == 0)
    return unit if seconds == size else f"{seconds // size:,} {unit}s"
