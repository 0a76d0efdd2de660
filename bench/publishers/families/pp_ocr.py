"""The recipe pp_ocr, against RapidOCR with its defaults, on rendered pages. Its package holds the models.

The recogniser's spaces change with the least change to its input, and the two sides' inputs differ in three ways.
RapidOCR pads each line to the longest of a batch of six, cuts its boxes to whole pixels, and resamples each line twice.
The first alone makes it disagree with itself when it reads one line at a time. So the exact strings are counted with no
bound, beside how often each side differs from what is printed. Without spaces, no line may differ.
"""

import io
import math
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

import compare
import numpy as np
import rapidocr_onnxruntime
from compare import Difference
from harness import Bench, Row, UnavailableError
from PIL import Image, ImageDraw, ImageFont

ENVIRONMENT = "ocr"
PACKAGES = ["rapidocr-onnxruntime==1.4.4"]

MODELS = Path(rapidocr_onnxruntime.__file__).parent / "models"
PIPELINE = {
    "import": ["pp_ocr"],
    "models": {
        "text_detector": {"path": MODELS / "ch_PP-OCRv4_det_infer.onnx"},
        "text_recognizer": {"path": MODELS / "ch_PP-OCRv4_rec_infer.onnx"},
        "text_direction": {"path": MODELS / "ch_ppocr_mobile_v2.0_cls_infer.onnx"},
    },
    "steps": {"lines": {"op": "pp_ocr_any_way_up", "in": "frame"}},
    "outputs": ["lines"],
}

LETTER = [
    "Invoice 2041",
    "The quick brown fox jumps over the lazy dog",
    "OK",
    "Payment is due within thirty days of the date above.",
    "Total: 1,284.50 EUR",
    "Thank you for your order",
]
NOTES = [
    "Notes",
    "A very long line runs across the whole page, so that the recogniser must read over a hundred characters at once.",
    "Short one",
    "Another line of a middling length follows it here",
]
TABLE = ["Item|Count|Price", "Apples|12|3.40", "Green pears|70|2.15", "Bread|15|4.99"]
CHINESE = ["今天天气很好", "我们一起去公园散步然后回家吃饭", "电话010-12345678", "第三章", "图像处理与机器学习 2025"]
COLUMNS = [
    "The river rose by two feet|Prices fell again in May, as",
    "on Monday, and the town|buyers stayed at home and",
    "closed its old stone bridge.|shops cut their orders by 8%.",
    "No one was hurt, said Dr. Lee.|A rise is due in the autumn.",
]
RECEIPT = ["CORNER SHOP No. 7", "12/03/2025 14:32", "2 x Milk 1L|2.58", "Rye bread|3.10", "Thank you, come again!"]
LABEL = ["Keep out of reach of children", "Take 1 tablet twice a day with water", "Store below 25 C in a dry place"]
SIGN = ["Platform 4 for trains to the airport", "Mind the gap", "Next departure at 10:45, on time"]
FORM = ["We agree to the terms in section 3 (a) of this form.", "Name: Jane Q. Public", "Signed on 4 July 2024"]


@dataclass(frozen=True)
class Page:
    font: str
    font_size: int
    size: tuple[int, int]
    # A bar parts a line into columns.
    lines: list[str]
    # Adds noise, and the artefacts of a poor JPEG.
    noisy: bool = False


PAGES = {
    "letter": Page("DejaVuSans.ttf", 30, (1000, 700), LETTER),
    "small": Page("DejaVuSerif.ttf", 18, (640, 420), LETTER),
    "notes": Page("DejaVuSerif.ttf", 25, (1800, 800), NOTES),
    "table": Page("DejaVuSans.ttf", 30, (900, 600), TABLE),
    "chinese": Page("NotoSansCJK-Regular.ttc", 36, (900, 760), CHINESE),
    "columns": Page("DejaVuSerifCondensed.ttf", 20, (900, 740), COLUMNS),
    "receipt": Page("DejaVuSansMono.ttf", 22, (560, 760), RECEIPT),
    "label": Page("DejaVuSansCondensed-Oblique.ttf", 24, (800, 740), LABEL, noisy=True),
    "sign": Page("DejaVuSans-Bold.ttf", 90, (4000, 1500), SIGN),
    "form": Page("NotoSerifCJK-Regular.ttc", 14, (740, 736), FORM),
}


def rendered(bench: Bench, name: str, degrees: int) -> Path:
    page = PAGES[name]
    try:
        font = ImageFont.truetype(page.font, page.font_size)
    except OSError as error:
        raise UnavailableError(f"needs the font {page.font}") from error
    width, height = page.size
    image = Image.new("RGB", page.size, "white")
    pen = ImageDraw.Draw(image)
    for row, line in enumerate(page.lines, start=1):
        cells, top = line.split("|"), row * height // (len(page.lines) + 2)
        for column, cell in enumerate(cells):
            pen.text((60 + column * (width - 120) // len(cells), top), cell, "black", font)
    image = image.rotate(degrees, Image.Resampling.BICUBIC, expand=degrees % 90 == 0, fillcolor="white")
    if page.noisy:
        noise = np.random.default_rng(0).normal(40, 8, (image.height, image.width, 1))
        jpeg = io.BytesIO()
        Image.fromarray((0.7 * np.asarray(image) + noise).clip(0, 255).astype(np.uint8)).save(jpeg, "JPEG", quality=25)
        image = Image.open(jpeg)
    path = bench.folder / f"{name}-{degrees}.png"
    image.save(path, compress_level=1)
    return path


def misread(texts: list[list[str]], names: list[str]) -> set[tuple[int, str]]:
    """The printed lines that are not among those read, each with its picture's index."""
    printed = ["|".join(PAGES[name].lines).split("|") for name in names]
    return {(index, line) for index, lines in enumerate(printed) for line in lines if line not in texts[index]}


def outline(line: compare.Region, name: str) -> compare.Region:
    """In the detector's pixels, which RapidOCR rounds to: both sides shrink a large page to 2000 for it."""
    scale = min(1, 2000 / max(PAGES[name].size))
    return {key: scale * np.asarray(line[key]) for key in ("box", "corners") if key in line}


def without_spaces(texts: list[list[str]]) -> list[list[str]]:
    return [[line.replace(" ", "") for line in lines] for lines in texts]


def check(pages: list[tuple[str, int]], bench: Bench) -> list[Difference]:
    pictures, names = [rendered(bench, *page) for page in pages], [name for name, _ in pages]
    reader = rapidocr_onnxruntime.RapidOCR(intra_op_num_threads=1)
    theirs = [reader(picture)[0] for picture in pictures]
    ours = [outputs["lines"] for outputs in bench.run(PIPELINE, pictures)]
    our_texts = [[line["label"] for line in lines] for lines in ours]
    their_texts = [[text for _, text, _ in lines] for lines in theirs]
    [exact] = compare.texts(our_texts, their_texts)
    [letters] = compare.texts(without_spaces(our_texts), without_spaces(their_texts))
    our_faults, their_faults = misread(our_texts, names), misread(their_texts, names)
    our_outlines = [[outline(line, name) for line in lines] for lines, name in zip(ours, names, strict=True)]
    their_outlines = [
        [outline({"corners": line[0]}, name) for line in lines] for lines, name in zip(theirs, names, strict=True)
    ]
    return [
        Difference(f"{exact.what} in order and exactly", exact.worst, math.inf, " differ"),
        Difference("without spaces", letters.worst, 0, " differ"),
        Difference("printed lines that only Skerry misreads", len(our_faults - their_faults), math.inf),
        Difference("that only RapidOCR misreads", len(their_faults - our_faults), math.inf),
        *compare.regions(our_outlines, their_outlines, distance=4),
    ]


CODE = f"rapidocr-onnxruntime {version('rapidocr-onnxruntime')}"
SETS = {
    "level": [(name, 0) for name in PAGES],
    "tilted by 5 degrees": [(name, degrees) for name in PAGES for degrees in (5, -5)],
    # RapidOCR squeezes a long line for the classifier, and then loses some that Skerry reads.
    "short lines sideways and upside down": [("table", 180), ("chinese", 180), ("chinese", -90)],
}
ROWS = [Row(f"PP-OCRv4, {name}", "trained", CODE, partial(check, pages)) for name, pages in SETS.items()]
