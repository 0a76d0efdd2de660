"""Draws the distribution of the generated chains' speed over their fastest peer as an SVG: a dot for each chain."""

import collections
import math
import statistics
from collections.abc import Mapping, Sequence
from html import escape

from chain_race import Result

WIDTH, LEFT, RIGHT, TOP, DOT = 720, 40, 680, 76, 11
INK, FAINT, GRID = "#1f2328", "#656d76", "#e4e7eb"
KINDS = {True: ("with a resize or a warp", "#d9730d"), False: ("without", "#2a78b5")}


def text(x: float, y: float, words: str, anchor: str = "start", fill: str = INK, weight: str = "normal") -> str:
    style = f'text-anchor="{anchor}" fill="{fill}" font-weight="{weight}"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def dot(x: float, y: float, resamples: bool) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{DOT / 2 - 0.5}" fill="{KINDS[resamples][1]}"/>'


class Axis:
    """Logarithmic, so that the geometric mean lies in the middle of the dots."""

    def __init__(self, ratios: Sequence[float]) -> None:
        self.low, self.high = min(0.7, min(ratios) / 1.1), max(4, max(ratios) * 1.1)

    def x(self, ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(ratio / self.low) / math.log(self.high / self.low)

    def ticks(self) -> list[float]:
        return [tick for tick in (0.1, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 10, 20, 50) if self.low <= tick <= self.high]


def panel(title: str, results: Sequence[Result], axis: Axis, top: int) -> tuple[list[str], int]:
    """Gives the shapes, and where they end."""
    columns = collections.defaultdict(list)
    for result in results:
        columns[round((axis.x(result.ratio) - axis.x(1)) / DOT)].append(result.chain.resamples)
    base = top + 24 + DOT * max(map(len, columns.values()))
    mean = statistics.geometric_mean(result.ratio for result in results)
    parts = [text(16, top, title, weight="bold")]
    for tick in axis.ticks():
        parts.append(f'<path d="M{axis.x(tick):.0f} {top + 16}V{base}" stroke="{FAINT if tick == 1 else GRID}"/>')
        parts.append(text(axis.x(tick), base + 16, f"{tick:g}", "middle", FAINT))
    parts.append(f'<path d="M{LEFT} {base}H{RIGHT}" stroke="{FAINT}"/>')
    for column, kinds in columns.items():
        for row, resamples in enumerate(sorted(kinds, reverse=True)):
            parts.append(dot(axis.x(1) + column * DOT, base - (row + 0.6) * DOT, resamples))
    parts.append(f'<path d="M{axis.x(mean):.0f} {top + 4}V{base}" stroke="{INK}" stroke-dasharray="4 3"/>')
    parts.append(text(axis.x(mean) + 6, top + 12, f"geometric mean {mean:.2f}"))
    return parts, base + 24


def chart(panels: Mapping[str, Sequence[Result]], setting: str) -> str:
    axis = Axis([result.ratio for results in panels.values() for result in results])
    parts = [
        text(16, 24, "Skerry's speed over the fastest of OpenCV and G-API", weight="bold"),
        text(16, 42, setting, fill=FAINT),
    ]
    for x, resamples in ((470, True), (640, False)):
        parts += [dot(x, 20, resamples), text(x + 10, 24, KINDS[resamples][0])]
    top = TOP
    for title, results in panels.items():
        shapes, bottom = panel(title, results, axis, top)
        parts += shapes
        top = bottom + 20
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top - 12}" '
        f'viewBox="0 0 {WIDTH} {top - 12}" font-family="sans-serif" font-size="12">'
    )
    return "\n".join([head, '<rect width="100%" height="100%" rx="6" fill="#fff"/>', *parts, "</svg>\n"])
