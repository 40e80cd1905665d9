"""reStructuredText draws its tables. These functions give their cells, or nothing for a drawing that is not plain."""

import re
from itertools import pairwise

_GRID_RULE = re.compile(r"\+(?:[-=]+\+)+ *")
_SIMPLE_RULE = re.compile(r"=+(?: +=+)+ *")
_LIST_CELL = re.compile(r"\s+(\* +)?-(?: +(.*)|$)")


def table_at(lines: list[str], start: int) -> tuple[list[list[str]], int] | None:
    """The rows of the table that starts on this line, and the line after it."""
    if _GRID_RULE.fullmatch(lines[start].lstrip()):
        return _grid(lines, start)
    if _SIMPLE_RULE.fullmatch(lines[start].lstrip()):
        return _simple(lines, start)
    return None


def listed_rows(body: list[str]) -> list[list[str]]:
    """The rows of a list-table, given the lines under the directive."""
    rows: list[list[str]] = []
    column = 0
    for line in body:
        found = _LIST_CELL.fullmatch(line)
        if found and found[1] and (not rows or line.index("-") == column):
            rows.append([found[2] or ""])
            column = line.index("-")
        elif found and rows and line.index("-") == column:
            rows[-1].append(found[2] or "")
        elif rows:
            rows[-1][-1] += f" {line}"
        elif line.strip() and not line.lstrip().startswith(":"):
            return []
    return rows


def _grid(lines: list[str], start: int) -> tuple[list[list[str]], int] | None:
    edges = [at for at, mark in enumerate(lines[start]) if mark == "+"]
    rows: list[list[str]] = []
    end = start
    while end < len(lines) and (line := lines[end].rstrip()).lstrip().startswith(("+", "|")):
        if len(line) != edges[-1] + 1 or any(line[edge] != line[edges[0]] for edge in edges):
            return None  # Cells are merged, or letters are twice as wide as they count.
        if _GRID_RULE.fullmatch(line.lstrip()):
            rows.append([""] * (len(edges) - 1))
        else:
            rows[-1] = [f"{cell} {line[a + 1 : b]}" for cell, (a, b) in zip(rows[-1], pairwise(edges), strict=True)]
        end += 1
    return (rows, end) if len(rows) > 1 else None


def _simple(lines: list[str], start: int) -> tuple[list[list[str]], int] | None:
    rule = lines[start].rstrip()
    edges = [found.start() for found in re.finditer("=+", rule)]
    rows: list[list[str]] = []
    for at in range(start + 1, len(lines)):
        line = lines[at].rstrip()
        if line == rule:
            if at + 1 == len(lines) or not lines[at + 1].strip():
                return rows, at + 1
        elif line[: edges[0]].strip() or any(line[edge - 1 : edge].strip() for edge in edges[1:]):
            return None
        elif line.strip(" -") or "--" not in line:
            cells = [line[left:right] for left, right in pairwise([*edges, None])]
            if cells[0].strip() or not rows or lines[at - 1].rstrip() == rule:
                rows.append(cells)
            else:  # A line with an empty first cell continues the row above.
                rows[-1] = [f"{above} {cell}" for above, cell in zip(rows[-1], cells, strict=True)]
    return None
