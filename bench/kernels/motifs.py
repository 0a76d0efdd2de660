"""The pieces that chains are made of: one op, or a few that people write together.

Each has a weight, for how common it is, and a condition on the picture that it is applied to.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from draft import Draft, Picture, source
from pictures import BASE

Write = Callable[[Draft], None]
Condition = Callable[[Picture], bool]


@dataclass(frozen=True)
class Motif:
    write: Write
    weight: int
    suits: Condition
    # Two of one family never stand side by side, since the second might undo or absorb the first.
    family: str


RESAMPLINGS: list[Motif] = []
MIDDLES: list[Motif] = []
ENDINGS: list[Motif] = []


def motif(
    table: list[Motif], weight: int, suits: Condition = lambda _: True, family: str = ""
) -> Callable[[Write], Write]:
    def register(write: Write) -> Write:
        table.append(Motif(write, weight, suits, family or write.__name__))
        return write

    return register


def shaded(p: Picture) -> bool:
    return not p.binary


def gray(p: Picture) -> bool:
    return p.color == "gray" and not p.binary


def colored(p: Picture) -> bool:
    return p.color in ("bgr", "rgb") and p.dtype == "u8"


def whole(p: Picture) -> bool:
    """Further inputs have the size of the first."""
    return p.size == BASE


def even(length: float) -> int:
    return 2 * round(length / 2)


# Resizes and warps.


# Shrinking a picture that was enlarged would undo that.
@motif(RESAMPLINGS, 12, lambda p: not p.enlarged)
def resize(d: Draft) -> None:
    width, height = d.now.size
    down = [1 / 2, 1 / 2, 1 / 2, 1 / 3, 1 / 4, 2 / 3, 3 / 4, d.between(0.3, 0.9), d.between(0.3, 0.9)]
    up = [2, 1.5, d.between(1.1, 1.9)]
    scale = d.pick(*down * (min(width, height) >= 500), *up * (width * height <= BASE[0] * BASE[1]))
    size = (even(width * scale), even(height * scale))
    if scale < 1 and d.between(0, 1) < 0.2:
        size = d.pick((224, 224), (416, 416), (512, 512), (640, 480))
    modes = {"linear": 5, "nearest": 2, "cubic": 2, "area": 3 * (size[0] < width and size[1] < height)}
    interpolation = "nearest" if d.now.binary else d.weighted(modes)
    d.add("resize", size=size, interpolation=interpolation)
    d.note(size=size, enlarged=scale > 1)


def sampling(d: Draft) -> dict[str, str]:
    interpolation = "nearest" if d.now.binary else d.weighted({"linear": 6, "nearest": 1, "cubic": 1})
    return {"interpolation": interpolation, "border": d.weighted({"constant": 4, "replicate": 2, "reflect_101": 1})}


@motif(RESAMPLINGS, 4, family="warp")
def warp_affine(d: Draft) -> None:
    """A turn about the centre: of the whole picture, or of a part that is cut out upright."""
    width, height = d.now.size
    size = d.pick(d.now.size, d.now.size, (even(width / 2), even(height / 2)))
    angle = math.radians(d.pick(-1, 1) * d.pick(d.between(1, 10), d.between(10, 45)))
    zoom = d.pick(1, d.between(0.7, 1.3))
    a, b = zoom * math.cos(angle), zoom * math.sin(angle)
    matrix = [[a, b, (size[0] - a * width - b * height) / 2], [-b, a, (size[1] + b * width - a * height) / 2]]
    d.add("warp_affine", ports={"matrix": [[round(x, 6) for x in row] for row in matrix]}, size=size, **sampling(d))
    d.note(size=size)


@motif(RESAMPLINGS, 2, family="warp")
def warp_perspective(d: Draft) -> None:
    """A keystone correction."""
    width, height = d.now.size
    zoom = d.pick(1, 1, 2 / 3)
    size = (even(width * zoom), even(height * zoom))
    matrix = [
        [zoom * d.between(1, 1.2), zoom * d.between(-0.15, 0.15), d.between(-0.05, 0) * width],
        [zoom * d.between(-0.05, 0.05), zoom * d.between(1, 1.2), d.between(-0.05, 0) * height],
        [d.between(-0.1, 0.1) / width, d.between(-0.1, 0.2) / height, 1],
    ]
    d.add("warp_perspective", ports={"matrix": matrix}, size=size, **sampling(d))
    d.note(size=size)


@motif(RESAMPLINGS, 2, whole, "warp")
def undistort(d: Draft) -> None:
    d.add("remap", ports={"x": d.read("map_x"), "y": d.read("map_y")}, **sampling(d))


@motif(RESAMPLINGS, 1, lambda p: shaded(p) and not p.enlarged and p.size[0] % 4 == p.size[1] % 4 == 0, "resize")
def pyramid_level(d: Draft) -> None:
    """What a smaller copy has lost."""
    first, factor = d.now, d.pick(2, 4)
    d.add("resize", size=(first.size[0] // factor, first.size[1] // factor), interpolation=d.pick("linear", "area"))
    d.add("abs_diff", first.name, d.add("resize", size=first.size, interpolation="linear"))
    d.note(mean=first.spread / 20, spread=first.spread / 20)


# Geometry.


@motif(MIDDLES, 6)
def orient(d: Draft) -> None:
    kind = d.pick("flip", "flip", "flip", "rotate", "rotate", "transpose")
    if kind == "flip":
        d.add("flip", direction=d.pick("horizontal", "horizontal", "vertical"))
    elif kind == "transpose":
        d.add("transpose")
    else:
        d.add("rotate", degrees=d.pick(90, 90, 270, 180))
    if kind == "transpose" or d.steps[-1].get("degrees") in (90, 270):
        d.note(size=d.now.size[::-1])


@motif(MIDDLES, 4, lambda p: min(p.size) >= 400, "frame")
def crop(d: Draft) -> None:
    size = tuple(even(side * d.between(0.5, 0.95)) for side in d.now.size)
    x, y = (round(d.between(0, side - kept)) for side, kept in zip(d.now.size, size, strict=True))
    d.add("crop", x=x, y=y, size=size)
    d.note(size=size)


@motif(MIDDLES, 2, family="frame")
def pad(d: Draft) -> None:
    rows, columns = d.pick((8, 8), (16, 16), (32, 32), (60, 0), (0, 40))
    border = d.pick("constant", "constant", "replicate", "reflect_101")
    d.add("pad", top=rows, bottom=rows, left=columns, right=columns, border=border)
    d.note(size=(d.now.size[0] + 2 * columns, d.now.size[1] + 2 * rows))


def second_input(d: Draft) -> str:
    return d.read(source(d.now.color, d.now.dtype, "_b").name)


def has_partner(p: Picture) -> bool:
    """Whether a second input of its size and format would have similar values."""
    return whole(p) and shaded(p) and p.color in ("gray", "bgr", "rgb", "bgra") and p.mean == source("", p.dtype).mean


@motif(MIDDLES, 1, has_partner, "frame")
def side_by_side(d: Draft) -> None:
    axis = d.pick(0, 1, 1)
    d.add("concat", d.now.name, second_input(d), axis=axis)
    d.note(size=(BASE[0] * (1 + axis), BASE[1] * (2 - axis)))


# Colours and channels.


def convert(d: Draft, to: str) -> None:
    d.add("convert_color", to=to, **({"from": d.now.color} if d.now.color in ("hsv", "lab", "yuv") else {}))
    d.note(color=to)


@motif(MIDDLES, 12, lambda p: p.color in ("bgr", "rgb", "bgra") and p.dtype != "i16", "color")
def to_gray(d: Draft) -> None:
    convert(d, "gray")


@motif(MIDDLES, 3, lambda p: p.color in ("bgr", "bgra") and p.dtype != "i16", "color")
def reorder(d: Draft) -> None:
    convert(d, d.pick("rgb", "rgb", "bgra" if d.now.color == "bgr" else "bgr"))


@motif(MIDDLES, 2, colored, "color")
def color_space(d: Draft) -> None:
    convert(d, d.pick("hsv", "lab", "yuv"))


@motif(MIDDLES, 2, lambda p: p.channels > 1, "color")
def pick_channel(d: Draft) -> None:
    d.add("extract_channel", channel=d.pick(0, 1, 2))
    d.note(color="gray")


@motif(MIDDLES, 2, colored, "color")
def adjust_channel(d: Draft) -> None:
    """More saturation, or more contrast in the lightness."""
    color, (space, index) = d.now.color, d.pick(("hsv", 1), ("hsv", 2), ("lab", 0), ("yuv", 0))
    convert(d, space)
    parts = d.add("split")
    channels = [f"{parts}.{c}" for c in range(3)]
    d.note(name=channels[index])
    d.pick(gain, gamma, equalize)(d)
    channels[index] = d.now.name
    d.add("merge", *channels, color=space)
    convert(d, color)


@motif(MIDDLES, 3, colored, "color")
def color_key(d: Draft) -> None:
    picture, hue = d.now, d.pick(0, 35, 90, 120)
    convert(d, "hsv")
    d.add("in_range", low=[hue, 40, 40], high=[hue + 50, 255, 255])
    d.note_mask()
    if d.pick(True, False):
        apply_mask(d, picture)


# Arithmetic.


@motif(MIDDLES, 4, lambda p: p.dtype != "f32" and shaded(p), "cast")
def to_float(d: Draft) -> None:
    scale = d.pick(1, 1 / 255, 1 / 255) if d.now.dtype == "u8" else d.pick(1, 1 / 65535)
    d.add("cast", dtype="f32", **({"scale": scale} if scale != 1 else {}))
    d.note(mean=d.now.mean * scale, spread=d.now.spread * scale)


@motif(MIDDLES, 8, lambda p: p.dtype != "u8", "cast")
def to_bytes(d: Draft) -> None:
    if d.now.mean == 0:
        d.add("abs")
        d.note(mean=0.8 * d.now.spread, spread=0.6 * d.now.spread)
    scale = float(f"{255 / (d.now.mean + 3.175 * d.now.spread):.3g}")
    if 1 <= scale < 8:
        scale = 1
    d.add("cast", dtype="u8", **({"scale": scale} if scale != 1 else {}))
    d.note(mean=d.now.mean * scale, spread=d.now.spread * scale)


@motif(MIDDLES, 4, shaded, "tone")
def gain(d: Draft) -> None:
    """Contrast, brightness or white balance."""
    factor = round(d.between(1.1, 1.5), 2)
    match d.pick("contrast", "gain", "brightness"):
        case "contrast":
            d.add("cast", dtype=d.now.dtype, scale=factor, offset=round((1 - factor) * d.now.mean, 3))
        case "gain":
            d.add("multiply", d.now.name, [factor, 1, 0.9] if d.now.color in ("bgr", "rgb") else factor)
        case _:
            amount = d.now.spread * d.between(0.2, 0.6)
            d.add(
                d.pick("add", "subtract"), d.now.name, round(amount, 4) if d.now.dtype == "f32" else math.ceil(amount)
            )


@motif(MIDDLES, 2, lambda p: p.levels, "tone")
def gamma(d: Draft) -> None:
    power = d.pick(1 / 2.2, 0.7, 1.5)
    d.add("lut", d.now.name, [round(255 * (level / 255) ** power) for level in range(256)])
    mean = 255 * (d.now.mean / 255) ** power
    d.note(mean=mean, spread=d.now.spread * power * mean / d.now.mean)


@motif(MIDDLES, 1, lambda p: p.dtype == "u8", "tone")
def invert(d: Draft) -> None:
    d.add("bitwise_not")
    d.note(mean=255 - d.now.mean)


@motif(MIDDLES, 1, shaded, "tone")
def clamp(d: Draft) -> None:
    low, high = d.level(-1.5, -0.7), d.level(0.7, 1.5)
    d.add("min", d.add("max", d.now.name, low), high)


@motif(MIDDLES, 2, lambda p: p.dtype == "f32" and p.mean > 0, "tone")
def tone_curve(d: Draft) -> None:
    before, op = d.now, d.pick("sqrt", "log", "exp")
    if op == "sqrt":
        d.add("sqrt", d.add("max", before.name, 0))
        d.note(mean=math.sqrt(before.mean), spread=before.spread / 2 / math.sqrt(before.mean))
    elif op == "log":
        d.add("log", d.add("add", d.add("abs"), 1))
        d.note(mean=math.log1p(before.mean), spread=before.spread / (1 + before.mean))
    else:
        d.add("exp", d.add("multiply", before.name, -1 / before.mean))
        d.note(mean=0.4, spread=0.4 * before.spread / before.mean)


@motif(MIDDLES, 1, lambda p: gray(p) and p.levels, "tone")
def equalize(d: Draft) -> None:
    d.add("equalize_hist")
    d.note(mean=128, spread=70)


@motif(MIDDLES, 1, gray, "tone")
def stretch(d: Draft) -> None:
    d.add("normalize", norm="min_max", alpha=0, beta=255, dtype="u8")
    d.note(mean=40 if 0 < d.now.mean < 2 * d.now.spread else 128, spread=30)


@motif(MIDDLES, 5, has_partner)
def combine(d: Draft) -> None:
    """With a second picture."""
    first, second = d.now, second_input(d)
    op = d.pick("abs_diff", "abs_diff", "add_weighted", "add_weighted", "subtract", "min", "max", "multiply", "blend")
    if op == "add_weighted":
        alpha = d.pick(0.5, 0.7, 0.9)
        d.add(op, first.name, second, alpha=alpha, beta=round(1 - alpha, 1))
    elif op == "blend" and first.dtype in ("u8", "f32"):
        d.add(op, first.name, second, d.read("weight"))
    elif op in ("multiply", "blend"):
        d.add("multiply", first.name, second, scale=1 / (first.mean + first.spread))
    else:
        d.add(op, first.name, second)
    if op in ("abs_diff", "subtract"):
        d.note(mean=first.spread, spread=0.8 * first.spread)


# Masks.


@motif(MIDDLES, 10, gray, "threshold")
def threshold(d: Draft) -> None:
    kind = d.weighted({"binary": 4, "binary_inv": 1, "otsu": 1, "compare": 2, "in_range": 1, "trunc": 1, "to_zero": 1})
    if kind in ("trunc", "to_zero"):
        d.add("threshold", value=d.level(), type=kind)
        return
    if kind == "in_range":
        d.add("in_range", low=d.level(-1, -0.3), high=d.level(0.3, 1))
    elif kind == "compare" or d.now.dtype != "u8":
        d.add("compare", d.now.name, d.level(), relation=d.pick("gt", "lt", "ge"))
    elif kind == "otsu":
        d.add("threshold", otsu=True)
    else:
        d.add("threshold", value=d.level(), type=kind)
    d.note_mask()


@motif(MIDDLES, 2, gray, "threshold")
def local_threshold(d: Draft) -> None:
    first = d.now.name
    d.add("compare", first, d.add("box_filter", size=d.pick(7, 11, 15, 25)), relation="gt")
    d.note_mask()


def apply_mask(d: Draft, picture: Picture) -> None:
    """Keeps the picture where the latest mask is set."""
    mask, d.now = d.now.name, picture
    if has_partner(picture) and d.pick(True, False):
        d.add("select", mask, picture.name, second_input(d))
    else:
        d.add("mask", picture.name, mask)


@motif(MIDDLES, 2, lambda p: shaded(p) and p.color in ("gray", "bgr", "rgb") and p.dtype != "i16", "color")
def mask_by_brightness(d: Draft) -> None:
    picture = d.now
    if picture.color == "gray":
        blur(d)
    else:
        convert(d, "gray")
    d.add("compare", d.now.name, d.level(), relation="gt")
    apply_mask(d, picture)


@motif(MIDDLES, 4, lambda p: p.binary and whole(p))
def join_masks(d: Draft) -> None:
    d.add(d.pick("bitwise_and", "bitwise_and", "bitwise_or", "bitwise_xor"), d.now.name, d.read("mask"))


# Filters.


@motif(MIDDLES, 12, family="smooth")
def blur(d: Draft) -> None:
    match d.weighted({"gaussian": 6, "sigma": 1, "box": 3, "separable": 1}):
        case "gaussian":
            d.add("gaussian_blur", size=d.pick(3, 3, 5, 5, 5, 7, 9, 15))
        case "sigma":
            d.add("gaussian_blur", size=d.pick(5, 7, 11), sigma=d.pick(1.2, 1.5, 2))
        case "box":
            d.add("box_filter", size=d.pick(3, 3, 5, 5, 9, 15))
        case _:
            taps = d.pick([0.2, 0.6, 0.2], [0.1, 0.2, 0.4, 0.2, 0.1], [0.05, 0.1, 0.2, 0.3, 0.2, 0.1, 0.05])
            d.add("sep_filter2d", kernel_x=taps, kernel_y=taps)
    d.note(binary=False)


@motif(MIDDLES, 3, family="smooth")
def median(d: Draft) -> None:
    d.add("median_blur", size=d.pick(3, 3, 5))


@motif(MIDDLES, 2, shaded, "sharpen")
def filter2d(d: Draft) -> None:
    sharpen, emboss = [[0, -1, 0], [-1, 5, -1], [0, -1, 0]], [[-2, -1, 0], [-1, 1, 1], [0, 1, 2]]
    motion = [[0.2 * (row == column) for column in range(5)] for row in range(5)]
    d.add("filter2d", kernel=d.pick(sharpen, sharpen, emboss, motion))


@motif(MIDDLES, 3, shaded, "sharpen")
def unsharp_mask(d: Draft) -> None:
    first, amount = d.now.name, d.pick(0.5, 0.7, 1, 1.5)
    d.add("add_weighted", first, d.add("gaussian_blur", size=d.pick(3, 5, 7, 9)), alpha=1 + amount, beta=-amount)


@motif(MIDDLES, 2, shaded, "edges")
def band_pass(d: Draft) -> None:
    """A difference of Gaussians, or the picture less its blur."""
    first = d.now
    fine = d.add("gaussian_blur", size=3) if d.pick(True, False) else first.name
    d.add("abs_diff", fine, d.add("gaussian_blur", first.name, size=d.pick(7, 9, 15)))
    d.note(mean=first.spread / 25, spread=first.spread / 25)


@motif(MIDDLES, 1, lambda p: gray(p) and p.levels and p.mean > 100, "edges")
def flat_field(d: Draft) -> None:
    """Divides by the background."""
    first = d.now.name
    d.add("divide", first, d.add("box_filter", size=d.pick(21, 31)), scale=200)
    d.note(mean=200, spread=10)


def wider(d: Draft) -> str:
    return d.pick("i16", "i16", "f32") if d.now.dtype == "u8" else "f32"


@motif(MIDDLES, 6, gray, "edges")
def derivative(d: Draft) -> None:
    op, axis = d.pick("sobel", "sobel", "scharr", "laplacian", "laplacian"), d.pick("dx", "dy")
    params = {"sobel": {axis: 1, "size": d.pick(3, 3, 3, 5)}, "scharr": {axis: 1}, "laplacian": {"size": d.pick(1, 3)}}
    d.add(op, dtype=wider(d), **params[op])
    factor = 3 if d.steps[-1].get("size") == 5 else 1 if op == "scharr" else 0.25
    d.note(mean=0, spread=d.now.spread * factor)


@motif(MIDDLES, 4, gray, "edges")
def gradient(d: Draft) -> None:
    first, op = d.now, d.pick("sobel", "sobel", "scharr")
    kind = d.pick("magnitude", "magnitude", "magnitude", "phase", "sum" if first.levels else "magnitude")
    parts = []
    for axis in ("dx", "dy"):
        d.add(op, first.name, dtype="i16" if kind == "sum" else "f32", **{axis: 1})
        parts.append(d.add("cast", d.add("abs"), dtype="u8") if kind == "sum" else d.now.name)
    if kind == "sum":
        d.add("add_weighted", *parts, alpha=0.5, beta=0.5)
    else:
        d.add(kind, *parts)
    strength = first.spread * (1 if op == "scharr" else 0.25)
    d.note(mean=3.1 if kind == "phase" else strength, spread=1.8 if kind == "phase" else 0.6 * strength)


def element(d: Draft) -> dict[str, object]:
    size = d.pick(3, 3, 3, 5, 5, 7, 11)
    return {"size": size, "shape": d.pick("rect", "rect", "ellipse" if size > 3 else "cross")}


@motif(MIDDLES, 3, shaded, "morphology")
def gray_morphology(d: Draft) -> None:
    operation = d.pick("erode", "dilate", "open", "close", "gradient", "top_hat", "black_hat")
    if operation in ("erode", "dilate"):
        d.add(operation, **element(d))
    else:
        d.add("morphology_ex", operation=operation, **element(d))
    if operation in ("gradient", "top_hat", "black_hat"):
        strength = d.now.spread * (0.25 if operation == "gradient" else 0.05)
        d.note(mean=strength, spread=0.7 * strength)


@motif(MIDDLES, 20, lambda p: p.binary, "morphology")
def clean_mask(d: Draft) -> None:
    if d.pick(True, False):
        d.add(d.pick("erode", "dilate"), iterations=d.pick(1, 1, 2), **element(d))
    else:
        d.add("morphology_ex", operation=d.pick("open", "close"), **element(d))


# Last steps.


@motif(ENDINGS, 4, lambda p: p.levels and p.color in ("gray", "bgr", "rgb"), "color")
def to_tensor(d: Draft) -> None:
    params: dict[str, object] = {"color": "gray" if d.now.color == "gray" else "rgb", "scale": 1 / 255}
    if d.now.color != "gray" and d.pick(True, False):
        params |= {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}
    if min(d.now.size) > 640 and not d.now.enlarged:
        side = d.pick(224, 320, 640)
        params |= {"size": (side, side), "fit": d.pick("stretch", "letterbox")}
    d.add("to_tensor", **params)


@motif(ENDINGS, 3, colored, "color")
def encode(d: Draft) -> None:
    convert(d, d.pick("i420", "i420", "nv12"))


@motif(ENDINGS, 1, lambda p: p.color == "gray" and p.dtype == "u8", "color")
def for_display(d: Draft) -> None:
    convert(d, "bgr")


@motif(ENDINGS, 3)
def reduce(d: Draft) -> None:
    ops = ["reduce_mean", "reduce_sum", "reduce_norm"]
    if d.now.binary:
        ops = ["count_non_zero"]
    elif d.now.color == "gray":
        # OpenCV's search for the least or the greatest u8 stops at the first 0 or 255.
        ops += ["histogram"] * 2 if d.now.dtype == "u8" else ["reduce_min", "reduce_max"]
    d.add(d.pick(*ops))
