"""Draws each chain's speed over its fastest peer as an SVG."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from contest import figure

WIDTH, LEFT, RIGHT, TOP, ROW = 720, 100, 470, 70, 22
INK, FAINT = "#1f2328", "#656d76"


@dataclass(frozen=True)
class Bar:
    chain: str
    seconds: float
    peer: str
    peer_seconds: float

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds


def text(x: float, y: float, words: str, anchor: str = "start", fill: str = INK, weight: str = "normal") -> str:
    style = f'text-anchor="{anchor}" fill="{fill}" font-weight="{weight}"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def chart(bars: Sequence[Bar], setting: str) -> str:
    most = math.ceil(max(bar.ratio for bar in bars))
    unit, bottom = (RIGHT - LEFT) / most, TOP + ROW * len(bars)
    mean = statistics.geometric_mean(bar.ratio for bar in bars)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 30}" '
        f'viewBox="0 0 {WIDTH} {bottom + 30}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
        text(
            16,
            24,
            f"Skerry's speed over the fastest of OpenCV and G-API: {mean:.2f} times (geometric mean)",
            weight="bold",
        ),
        text(16, 42, setting, fill=FAINT),
        text(RIGHT + 95, TOP - 4, "Skerry, ms", "end", FAINT),
        text(RIGHT + 115, TOP - 4, "Fastest peer, ms", fill=FAINT),
    ]
    for tick in sorted({1, *range(0, most + 1, math.ceil(most / 10))} - {0}):
        x, stroke = LEFT + tick * unit, FAINT if tick == 1 else "#e4e7eb"
        parts.append(f'<path d="M{x:.0f} {TOP}V{bottom}" stroke="{stroke}"/>')
        parts.append(text(x, bottom + 16, str(tick), "middle", FAINT))
    for row, bar in enumerate(sorted(bars, key=lambda bar: -bar.ratio)):
        y = TOP + row * ROW
        parts += [
            text(LEFT - 8, y + 15, bar.chain, "end"),
            f'<rect x="{LEFT}" y="{y + 4}" width="{bar.ratio * unit:.0f}" height="14" rx="2" fill="#2a78b5"/>',
            text(LEFT + bar.ratio * unit + 5, y + 15, f"{bar.ratio:.1f}", weight="bold"),
            text(RIGHT + 95, y + 15, figure(bar.seconds * 1e3), "end"),
            text(RIGHT + 145, y + 15, figure(bar.peer_seconds * 1e3), "end"),
            text(RIGHT + 153, y + 15, bar.peer, fill=FAINT),
        ]
    return "\n".join([*parts, "</svg>\n"])
