"""Draws a plan's islands for notebooks, which cannot be expected to have Graphviz."""

import textwrap
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

_WIDTH, _LINE, _GAP, _CHARACTERS = 230, 16, 34, 30


@dataclass
class _Box:
    title: str
    lines: list[str] = field(default_factory=list)
    fill: str = "white"
    parents: list["_Box"] = field(default_factory=list)
    row: int = 0
    x: float = 0
    y: float = 0

    @property
    def height(self) -> int:
        return _LINE * (len(self.lines) + 2)


def _boxes(plan: dict[str, Any], outputs: Sequence[str]) -> list[_Box]:
    """Each box comes after its parents."""
    writers = {slot: _Box(slot) for slot in plan["inputs"] if slot}
    boxes = list(writers.values())
    for island in plan["islands"]:
        lines = textwrap.wrap(f"{island['backend']}: {', '.join(island['ops'])}", _CHARACTERS, max_lines=5)
        fill = f"hsl({zlib.crc32(island['backend'].encode()) % 360}, 60%, 88%)"
        boxes.append(_Box(island["name"], lines, fill, [writers[slot] for slot in island["inputs"] if slot in writers]))
        writers |= dict.fromkeys(island["outputs"], boxes[-1])
    for name, slot in zip(outputs, plan["outputs"], strict=True):
        boxes.append(_Box(name, parents=[writers[slot]] if slot in writers else []))
    return boxes


def _place(boxes: list[_Box]) -> tuple[float, float]:
    """Puts each box in the row below its lowest parent, and gives the size of the whole."""
    rows: dict[int, list[_Box]] = {}
    for box in boxes:
        box.row = max((parent.row + 1 for parent in box.parents), default=0)
        rows.setdefault(box.row, []).append(box)
    y = _GAP / 2
    for number in sorted(rows):
        for column, box in enumerate(rows[number]):
            box.x, box.y = 2 * _GAP + column * (_WIDTH + _GAP), y
        y += max(box.height for box in rows[number]) + _GAP
    return max(box.x for box in boxes) + _WIDTH + _GAP, y - _GAP / 2


def _edge(start: _Box, end: _Box) -> str:
    if end.row == start.row + 1:
        path = f"M{start.x + _WIDTH / 2},{start.y + start.height} L{end.x + _WIDTH / 2},{end.y}"
    else:
        top, bottom = start.y + start.height / 2, end.y + end.height / 2
        lane = min(start.x, end.x) - min(_GAP + 8 * (end.row - start.row), 2.5 * _GAP)
        path = f"M{start.x},{top} C{lane},{top} {lane},{bottom} {end.x},{bottom}"
    return f'<path d="{path}" fill="none" stroke="gray" marker-end="url(#skerry-arrow)"/>'


def _shape(box: _Box) -> str:
    middle = box.x + _WIDTH / 2
    title = box.title if len(box.title) <= _CHARACTERS else box.title[: _CHARACTERS - 1] + "…"
    text = f'<text x="{middle}" y="{box.y + 1.25 * _LINE}" font-weight="bold">{escape(title)}</text>'
    for number, line in enumerate(box.lines):
        text += f'<text x="{middle}" y="{box.y + (number + 2.25) * _LINE}">{escape(line)}</text>'
    size = f'x="{box.x}" y="{box.y}" width="{_WIDTH}" height="{box.height}" rx="{4 if box.lines else _LINE}"'
    return f'<rect {size} fill="{box.fill}" stroke="gray"/>{text}'


def svg(plan: dict[str, Any], outputs: Sequence[str]) -> str:
    """`plan` is the JSON of `explain`."""
    boxes = _boxes(plan, outputs)
    width, height = _place(boxes)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        'font-family="monospace" font-size="12" text-anchor="middle">'
        '<marker id="skerry-arrow" markerWidth="8" markerHeight="8" refX="8" refY="4" orient="auto">'
        '<path d="M0,0 L8,4 L0,8" fill="gray"/></marker>'
        + "".join(_edge(parent, box) for box in boxes for parent in box.parents)
        + "".join(map(_shape, boxes))
        + "</svg>"
    )
