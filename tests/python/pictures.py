"""Makes picture files, also those that Pillow cannot write, and reads them with Skerry and with Pillow."""

import functools
import struct
import subprocess
import zlib

import numpy as np
from PIL import Image, ImageOps, ImageSequence

import skerry as sk

HEIGHT, WIDTH = 37, 50


@functools.cache
def unchanged():
    x = sk.input("x")
    return sk.compile(x, {"x": x}, backends=["opencv"])


def results_of(path, **options):
    return list(unchanged().stream(sk.Source(path, **options)))


def frames_of(path, **options):
    """As gray, RGB or RGBA."""
    frames = [np.asarray(result["x"]) for result in results_of(path, **options)]
    return [frame if frame.ndim == 2 else frame[..., [2, 1, 0, 3][: frame.shape[2]]] for frame in frames]


def as_rgba(frame):
    return np.asarray(Image.fromarray(np.ascontiguousarray(frame)).convert("RGBA"))


def pillow_frames(path, mode="RGBA"):
    with Image.open(path) as image:
        return [np.asarray(ImageOps.exif_transpose(frame).convert(mode)) for frame in ImageSequence.Iterator(image)]


def distance(ours, theirs):
    assert np.shape(ours) == np.shape(theirs)
    return np.abs(np.asarray(ours, float) - theirs).max()


def noise(*channels, dtype=np.uint8, seed=0):
    return np.random.default_rng(seed).integers(0, np.iinfo(dtype).max, (HEIGHT, WIDTH, *channels), dtype, True)


def scene(seed=0):
    """RGBA with smooth colours, since decoders may enlarge chroma in their own ways, and with grain and clear parts."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    colours = np.dstack([40 + 2 * x, 60 + 2 * y, 170 - x - y]) + noise(1, seed=seed) // 8 + 9 * seed
    return Image.fromarray(np.dstack([colours, np.clip(12 * (x - 8), 0, 255)]).astype(np.uint8))


def in_mode(mode, seed=0):
    if mode == "P with transparency":
        return scene(seed).quantize(64)
    if mode.startswith("I;16"):
        return Image.frombytes(mode, (WIDTH, HEIGHT), noise(dtype=np.uint16, seed=seed).tobytes())
    if mode == "I":
        return Image.fromarray(noise(dtype=np.uint16, seed=seed).astype(np.int32) // 100 - 50)
    if mode == "F":
        return Image.fromarray(noise(dtype=np.uint16, seed=seed).astype(np.float32) / 200 - 20)
    if mode == "PA":
        return scene(seed).quantize(64).convert("PA")
    if mode == "CMYK":
        return Image.merge("CMYK", [*scene(seed).split()[:3], Image.fromarray(noise() // 4)])
    return (scene(seed) if mode in ("LA", "RGBA") else scene(seed).convert("RGB")).convert(mode)


def tool(*command):
    subprocess.run(command, check=True, capture_output=True, stdin=subprocess.DEVNULL)


def tiff(samples, photometric, tags=()):
    """One strip of HxWxC samples of any type. `tags` have short numbers, and may replace the usual ones."""
    height, width, count = samples.shape
    kind = {"u": 1, "i": 2, "f": 3}[samples.dtype.kind]
    numbers = {256: [width], 257: [height], 258: [8 * samples.itemsize] * count, 259: [1], 262: [photometric]}
    numbers |= {273: [8], 277: [count], 279: [samples.nbytes], 339: [kind] * count} | dict(tags)
    body, entries = samples.tobytes() + bytes(samples.nbytes % 2), b""
    for tag, values in sorted(numbers.items()):
        code = "I" if max(values) > 65535 else "H"
        data = struct.pack(f"<{len(values)}{code}", *values)
        if len(data) > 4:
            data, body = struct.pack("<I", 8 + len(body)), body + data
        entries += struct.pack("<HHI4s", tag, 3 if code == "H" else 4, len(values), data)
    return b"II*\0" + struct.pack("<I", 8 + len(body)) + body + struct.pack("<H", len(numbers)) + entries + bytes(4)


def png_chunk(name, content):
    return struct.pack(">I", len(content)) + name + content + struct.pack(">I", zlib.crc32(name + content))


def box(name, *parts):
    content = b"".join(parts)
    return struct.pack(">I", 8 + len(content)) + name + content


def tiled_heic(folder, picture, size, quarter_turns, colors=b"nclx\0\1\0\x0d\0\6\x80"):
    """As a phone stores it: a grid of 64x64 tiles, which is cut to `size` and then turned against the clock."""
    tiles = []
    for y in range(0, picture.height, 64):
        for x in range(0, picture.width, 64):
            picture.crop((x, y, x + 64, y + 64)).save(folder / "tile.png")
            tool("heif-enc", "-q", "95", "-p", "preset=ultrafast", folder / "tile.png", "-o", folder / "tile.heic")
            whole = (folder / "tile.heic").read_bytes()
            tiles.append(whole[whole.index(b"mdat") + 4 :])
    start = whole.index(b"hvcC") - 4
    setup = whole[start : start + int.from_bytes(whole[start : start + 4])]
    items = [struct.pack(">2xBBHH", picture.height // 64 - 1, picture.width // 64 - 1, *size), *tiles]
    ids = range(2, len(items) + 1)
    head = box(b"ftyp", b"heic", bytes(4), b"mif1heic")
    places, offset = b"", len(head) + 8
    for number, item in enumerate(items, 1):
        places, offset = places + struct.pack(">3H2I", number, 0, 1, offset, len(item)), offset + len(item)
    kinds = [box(b"infe", struct.pack(">B2xBH2x4sx", 2, 1, number, b"hvc1")) for number in ids]
    sizes = [box(b"ispe", struct.pack(">4x2I", *sides)) for sides in ((64, 64), size)]
    uses = [struct.pack(">H4B", 1, 3, 3, 5, 0x84), *(struct.pack(">H3B", number, 2, 0x81, 2) for number in ids)]
    meta = [
        box(b"hdlr", bytes(8), b"pict", bytes(13)),
        box(b"pitm", struct.pack(">4xH", 1)),
        box(b"iloc", struct.pack(">4xBxH", 0x44, len(items)), places),
        box(b"iinf", struct.pack(">4xH", len(items)), box(b"infe", struct.pack(">B3xH2x4sx", 2, 1, b"grid")), *kinds),
        box(b"iref", bytes(4), box(b"dimg", struct.pack(f">{len(ids) + 2}H", 1, len(ids), *ids))),
        box(
            b"iprp",
            box(b"ipco", setup, *sizes, box(b"irot", bytes([quarter_turns])), box(b"colr", colors)),
            box(b"ipma", struct.pack(">4xI", len(items)), *uses),
        ),
    ]
    return head + box(b"mdat", *items) + box(b"meta", bytes(4), *meta)
