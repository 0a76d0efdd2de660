"""The recipe pp_ocr, against RapidOCR on rendered pages. Its package holds the models.

RapidOCR pads each line to the longest of its batch, which changes what it reads, so here it takes one at a time, as
Skerry does. It also drops some spaces, which change with the resampling, so the texts are compared without them.
"""

from functools import partial
from importlib.metadata import version
from pathlib import Path

import compare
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
# A font, a page's size, and its lines. A bar parts a line into columns.
PAGES = {
    "letter": ("DejaVuSans.ttf", 30, (1000, 700), LETTER),
    "small": ("DejaVuSerif.ttf", 18, (640, 420), LETTER),
    "notes": ("DejaVuSerif.ttf", 25, (1800, 800), NOTES),
    "table": ("DejaVuSans.ttf", 30, (900, 600), TABLE),
    "chinese": ("NotoSansCJK-Regular.ttc", 36, (900, 760), CHINESE),
}


def page(bench: Bench, name: str, degrees: int) -> Path:
    font_name, font_size, (width, height), lines = PAGES[name]
    try:
        font = ImageFont.truetype(font_name, font_size)
    except OSError as error:
        raise UnavailableError(f"needs the font {font_name}") from error
    image = Image.new("RGB", (width, height), "white")
    pen = ImageDraw.Draw(image)
    for row, line in enumerate(lines, start=1):
        cells = line.split("|")
        for column, cell in enumerate(cells):
            pen.text((60 + column * (width - 120) // len(cells), row * height // (len(lines) + 2)), cell, "black", font)
    path = bench.folder / f"{name}-{degrees}.png"
    image.rotate(degrees, Image.Resampling.BICUBIC, expand=degrees % 90 == 0, fillcolor="white").save(path)
    return path


def check(pages: list[tuple[str, int]], bench: Bench) -> list[Difference]:
    pictures = [page(bench, name, degrees) for name, degrees in pages]
    reader = rapidocr_onnxruntime.RapidOCR(intra_op_num_threads=1, rec_batch_num=1)
    theirs = [reader(picture)[0] for picture in pictures]
    ours = [outputs["lines"] for outputs in bench.run(PIPELINE, pictures)]
    our_texts = [[line["label"].replace(" ", "") for line in lines] for lines in ours]
    their_texts = [[text.replace(" ", "") for _, text, _ in lines] for lines in theirs]
    outlines = [[{"corners": corners} for corners, _, _ in lines] for lines in theirs]
    return compare.texts(our_texts, their_texts) + compare.regions(ours, outlines, distance=4)


CODE = f"rapidocr-onnxruntime {version('rapidocr-onnxruntime')}"
SETS = {
    "level": [(name, 0) for name in PAGES],
    "tilted by 5 degrees": [(name, degrees) for name in PAGES for degrees in (5, -5)],
    # RapidOCR squeezes a long line for the classifier, and then loses some that Skerry reads.
    "short lines sideways and upside down": [("table", 180), ("chinese", 180), ("chinese", -90)],
}
ROWS = [Row(f"PP-OCRv4, {name}", "trained", CODE, partial(check, pages)) for name, pages in SETS.items()]
