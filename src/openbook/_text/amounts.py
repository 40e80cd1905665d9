"""Counts, sizes, times and prices, as people read them."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def file_size(count: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if count < 1000:
            return f"{count:.0f} {unit}" if unit == "bytes" else f"{count:.1f} {unit}"
        count /= 1000
    return f"{count:.1f} TB"


def duration(seconds: float) -> str:
    """A measured time."""
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.{0 if seconds >= 0.01 else 1}f} ms"


def rough_duration(seconds: float) -> str:
    """An estimated time, in a unit that claims no more than the estimate can."""
    if seconds < 120:
        return counted(max(1, round(seconds)), "second")
    return counted(round(seconds / 60), "minute") if seconds < 7200 else f"{seconds / 3600:.1f} hours"


def money(dollars: float | None) -> str:
    if dollars is None:
        return "unknown"
    return "under $0.0001" if 0 < dollars < 0.0001 else f"${dollars:,.{4 if 0 < dollars < 1 else 2}f}"
