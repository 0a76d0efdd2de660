"""Writes RGB noise, and what Pillow makes of it, as raw bytes. Each line of cases.txt lists one result."""

import random
import sys
from pathlib import Path

from PIL import Image

FILTERS = {"linear_antialias": Image.Resampling.BILINEAR, "cubic_antialias": Image.Resampling.BICUBIC}
SIZES = [((256, 256), (37, 37)), ((451, 300), (96, 64)), ((30, 17), (101, 90)), ((200, 9), (3, 40)), ((1, 1), (5, 4))]
# Weights in twelfths put many sums halfway between two levels.
SIZES += [((80, 60), (96, 64))]


def main(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    generator = random.Random(1)
    lines: list[str] = []
    for (width, height), target in SIZES:
        # Black and white make the cubic filter overshoot, which Pillow clips after each pass.
        for levels in (range(256), (0, 255)):
            noise = Image.frombytes("RGB", (width, height), bytes(generator.choices(levels, k=width * height * 3)))
            for mode, resampling in FILTERS.items():
                (folder / f"{len(lines)}.in").write_bytes(noise.tobytes())
                (folder / f"{len(lines)}.out").write_bytes(noise.resize(target, resampling).tobytes())
                lines.append(f"{len(lines)} {mode} {width} {height} {target[0]} {target[1]}\n")
    (folder / "cases.txt").write_text("".join(lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
