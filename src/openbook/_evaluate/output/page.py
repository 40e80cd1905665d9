"""One HTML file with its charts inside. It runs no script and loads nothing, so it can be mailed or kept by a CI."""

import re
from collections.abc import Sequence
from html import escape

from openbook._evaluate.output.layout import Bars, Scatter, Section

_WIDTH, _LABELS, _VALUES, _ROW = 720, 215, 70, 26
_HEIGHT, _LEFT, _BOTTOM, _MARGIN = 320, 60, 46, 20
_LABEL_CHARACTERS = 30
_TICKS = 5
_CROWDED = 18  # Pixels. A point this close to a labelled one is named only by its tooltip.
_FIGURE = re.compile(r"[$\d][\d.,]*( m?s| \(.*\))?")

_STYLE = """
:root { color-scheme: light dark; --ink: #1d2430; --faint: #5d6878; --rule: #dde2e9; --bar: #5b8fd9; --mark: #c9540a;
  --paper: #fff }
@media (prefers-color-scheme: dark) { :root { --ink: #e5e9f0; --faint: #9aa5b5; --rule: #333c49; --bar: #4a7cc4;
  --mark: #f59e5b; --paper: #151a21 } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 60rem;
  margin: 2rem auto; padding: 0 1rem }
h2 { font-size: 1.15rem; margin: 2.2rem 0 .4rem }
p, figcaption { color: var(--faint); margin: .3rem 0 }
figure { margin: .8rem 0 }
div { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .3rem .9rem .3rem 0; border-bottom: 1px solid var(--rule);
  overflow-wrap: break-word; max-width: 32rem; unicode-bidi: plaintext }
td.figure { white-space: nowrap }
svg { width: 100%; max-width: 720px; font-size: 13px }
text { fill: var(--ink) } rect, circle { fill: var(--bar) } .marked { fill: var(--mark) }
line { stroke: var(--ink) } .grid { stroke: var(--rule) } .range { stroke: var(--bar); opacity: .45 }
"""


def as_html(title: str, sections: Sequence[Section]) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
        f"<title>{escape(title)} - openbook</title><style>{_STYLE}</style></head>\n<body><h1>{escape(title)}</h1>\n"
        + "\n".join(map(_section, sections))
        + "\n</body></html>\n"
    )


def _section(section: Section) -> str:
    parts = [f"<h2>{escape(section.title)}</h2>"]
    if section.note:
        parts.append(f"<p>{escape(section.note)}</p>")
    if isinstance(section.chart, Bars) and section.chart.bars:
        parts.append(_bars(section.chart))
    elif isinstance(section.chart, Scatter) and section.chart.points:
        parts.append(_scatter(section.chart))
    if section.rows:
        header = "".join(f"<th>{escape(cell)}</th>" for cell in section.header)
        rows = "".join(f"<tr>{''.join(map(_cell, row))}</tr>\n" for row in section.rows)
        parts.append(f"<div><table>{header and f'<tr>{header}</tr>'}\n{rows}</table></div>")
    return f"<section>{''.join(parts)}</section>"


def _cell(text: str) -> str:
    return ('<td class="figure">' if _FIGURE.fullmatch(text) else "<td>") + f"{escape(text)}</td>"


def _bars(chart: Bars) -> str:
    scale = (_WIDTH - _LABELS - _VALUES) / (chart.full or max(bar.high or bar.value for bar in chart.bars) or 1)
    shapes = []
    for row, bar in enumerate(chart.bars):
        y = (row + 0.5) * _ROW
        label = bar.label if len(bar.label) <= _LABEL_CHARACTERS else bar.label[: _LABEL_CHARACTERS - 1] + "…"
        shapes.append(_text(_LABELS - 10, y, label, "end"))
        shapes.append(f'<rect x="{_LABELS}" y="{y - 8}" width="{max(1.0, bar.value * scale):.1f}" height="16" rx="2"/>')
        if bar.low is not None and bar.high is not None:
            low, high = _LABELS + bar.low * scale, _LABELS + bar.high * scale
            shapes += [_line(low, y, high, y), _line(low, y - 4, low, y + 4), _line(high, y - 4, high, y + 4)]
        shapes.append(_text(_LABELS + max(bar.value, bar.high or 0) * scale + 8, y, bar.text, "start"))
    return _figure(chart.title, len(chart.bars) * _ROW, shapes)


def _scatter(chart: Scatter) -> str:
    slowest = 1.1 * max(point.x for point in chart.points) or 1
    floor = min(0.9, int(10 * min(point.low for point in chart.points)) / 10)

    def across(x: float) -> float:
        return _LEFT + x / slowest * (_WIDTH - _LEFT - _MARGIN)

    def down(y: float) -> float:
        return _MARGIN + (1 - y) / (1 - floor) * (_HEIGHT - _MARGIN - _BOTTOM)

    shapes = [_text((_LEFT + _WIDTH) / 2, _HEIGHT - 10, chart.x_title, "middle")]
    for tick in range(_TICKS + 1):
        x, y = slowest * tick / _TICKS, floor + (1 - floor) * tick / _TICKS
        shapes += [
            _line(_LEFT, down(y), _WIDTH - _MARGIN, down(y), "grid"),
            _text(_LEFT - 8, down(y), f"{y:.2f}", "end"),
        ]
        shapes.append(_text(across(x), _HEIGHT - _BOTTOM + 14, f"{x:,.0f}", "middle"))
    shapes += [_line(across(one.x), down(one.low), across(one.x), down(one.high), "range") for one in chart.points]
    dots, labelled = [], list[tuple[float, float]]()
    for point in sorted(chart.points, key=lambda point: not point.marked):
        x, y = across(point.x), down(point.y)
        kind, tip = "marked" if point.marked else "", f"<title>Trial {escape(point.label)}</title>"
        dots.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="5" class="{kind}">{tip}</circle>')
        if all(abs(x - left) > _CROWDED or abs(y - top) > _CROWDED for left, top in labelled):
            labelled.append((x, y))
            shapes.append(_text(x, y - 13, point.label, "middle"))
    shapes += reversed(dots)  # The chosen one is drawn last, and so on top.
    return _figure(f"{chart.y_title} of each trial, with its 95% interval. The chosen one is orange.", _HEIGHT, shapes)


def _figure(title: str, height: int, shapes: Sequence[str]) -> str:
    drawing = f'<svg viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{escape(title)}">{"".join(shapes)}</svg>'
    return f"<figure><figcaption>{escape(title)}</figcaption>{drawing}</figure>"


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y + 4.5:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, kind: str = "") -> str:
    return f'<line x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}" class="{kind}"/>'
