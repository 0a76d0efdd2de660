"""The benchmark's chains as PyTorch's calls, for the GPU kit: peer.py REQUEST ANSWER.

PyTorch gets what suits it: planes of channels, made before the clock starts, cuDNN's fastest algorithms, and a queue of
calls with one wait at the end. Results are rounded where Skerry's are 8 bits.
"""

import functools
import json
import statistics
import sys
import time
from pathlib import Path

try:
    import torch
    from torch.nn import functional
except ImportError:
    sys.exit(1)

DTYPES = {"u8": torch.uint8, "f32": torch.float32}


@functools.cache
def constant(*numbers):
    return torch.tensor(numbers, dtype=torch.float32)


def to_u8(x):
    return x.round().clamp_(0, 255).to(torch.uint8)


def gray(bgr):
    return torch.einsum("c,nchw->nhw", constant(0.114, 0.587, 0.299), bgr.float()).round_()[:, None]


def separable(x, across, down, border="reflect"):
    """Channels go as a batch, which needs no grouped convolution."""
    margin = len(across) // 2
    padded = functional.pad(x.float().transpose(0, 1), [margin] * 4, border)
    rows = functional.conv2d(padded, constant(*across).view(1, 1, 1, -1))
    return functional.conv2d(rows, constant(*down).view(1, 1, -1, 1)).transpose(0, 1)


def smooth(x):
    taps = (1 / 16, 4 / 16, 6 / 16, 4 / 16, 1 / 16)
    return separable(x, taps, taps)


def gradient(x):
    sobels = constant(-1, 0, 1, -2, 0, 2, -1, 0, 1, -1, -2, -1, 0, 0, 0, 1, 2, 1).view(2, 1, 3, 3)
    return functional.conv2d(functional.pad(x.float(), [1] * 4, "reflect"), sobels).chunk(2, 1)


def box(x, size, border="reflect"):
    padded = functional.pad(x, [size // 2] * 4, border)
    if size == 3:
        return functional.avg_pool2d(padded, size, 1)
    return functional.avg_pool2d(functional.avg_pool2d(padded, (1, size), 1), (size, 1), 1)


def dilate(x):
    return functional.max_pool2d(x, 3, 1, 1)


def erode(x):
    return -dilate(-x)


def as_mask(condition):
    return condition.to(torch.uint8).mul_(255)


def pointwise(a, b):
    total = a + torch.minimum(b, ~a)
    return ((total - torch.minimum(total, a)) & b) ^ a ^ b


def edges(bgr):
    return to_u8(torch.hypot(*gradient(smooth(gray(bgr)).round_())))


def harris(picture):
    dx, dy = gradient(picture)
    xx, yy, xy = box(dx * dx, 3), box(dy * dy, 3), box(dx * dy, 3)
    return (xx * yy - xy * xy) - (xx + yy).square_().mul_(0.04)


def preprocess(y, u, v):
    size = (y.shape[2] * 640 // y.shape[3], 640)
    planes = [functional.interpolate(plane.float(), size, mode="bilinear") for plane in (y, torch.cat([u, v], 1))]
    matrix = constant(1.164, 0, 1.596, 1.164, -0.392, -0.813, 1.164, 2.017, 0).view(3, 3)
    rgb = torch.einsum("dc,nchw->ndhw", matrix, torch.cat(planes, 1) - constant(16, 128, 128).view(3, 1, 1))
    bar = (640 - size[0]) // 2
    return functional.pad(rgb.clamp_(0, 255), [0, 0, bar, bar], value=114).div_(255)


def sharpen(bgr):
    return to_u8(torch.add(smooth(bgr).round_().mul_(-0.5), bgr, alpha=1.5))


def morphology(picture):
    return as_mask(erode(dilate(dilate(erode((picture > 128).half())))))


def color_key(a, b):
    red, green, blue = a.float().chunk(3, 1)
    value = a.amax(1, keepdim=True).float()
    span = value - a.amin(1, keepdim=True)
    # Only where green is greatest can the hue be in the key's range.
    hue = ((blue - red) / span).mul_(30).add_(60).round_()
    saturated = (span / value).mul_(255).round_() >= 60
    return torch.where((value == green) & (hue >= 35) & (hue <= 85) & saturated & (value >= 40), b, a)


@functools.cache
def wide_taps():
    taps = torch.arange(-15.0, 16).square().div(-2 * 5**2).exp()
    return tuple((taps / taps.sum()).tolist())


def large_blur(bgr):
    return to_u8(separable(bgr, wide_taps(), wide_taps()))


def motion(a, b):
    return as_mask(dilate((smooth((gray(a) - gray(b)).abs_()) >= 25.5).half()))


def thumbnail(bgr):
    return to_u8(functional.interpolate(bgr.float(), (180, 320), mode="bilinear", antialias=True))


def crops(bgr, boxes):
    """All boxes in one call, as one tall grid."""
    scaled = boxes.view(-1, 2, 2) * constant(2 / bgr.shape[3], 2 / bgr.shape[2]) - 1
    steps = constant(*((i + 0.5) / 112 for i in range(112)))
    x, y = torch.lerp(scaled[:, 0, :, None], scaled[:, 1, :, None], steps).unbind(1)
    grid = torch.stack(torch.broadcast_tensors(x[:, None, :], y[:, :, None]), -1).view(1, -1, 112, 2)
    sampled = functional.grid_sample(bgr.float(), grid, padding_mode="border", align_corners=False)
    return sampled.view(3, -1, 112, 112).transpose(0, 1).flip(1).div_(255)


def binarize(bgr):
    page = smooth(gray(bgr)).round_()
    shares = torch.histc(page, 256, 0, 256) / page.numel()
    below, means = shares.cumsum(0), (shares * constant(*range(256))).cumsum(0)
    spread = (means[-1] * below - means).square() / (below * (1 - below)).clamp_(min=1e-7)
    return as_mask(page > spread.argmax())


def adaptive(bgr):
    page = gray(bgr)
    return as_mask(box(page, 15, "replicate").round_().sub_(page) < 5)


def composite(a, b, matte):
    return to_u8(torch.lerp(b.float(), a.float(), smooth(matte)))


@functools.cache
def gamma_table():
    return to_u8(255 * (torch.arange(256) / 255) ** (1 / 2.2))


def denoise(bgr):
    """The median of nine as a network of comparisons, which is far quicker than torch.median."""

    def middle(a, b, c):
        return torch.maximum(torch.minimum(a, b), torch.minimum(torch.maximum(a, b), c))

    def thirds(x, axis):
        return [x.narrow(axis, start, x.shape[axis] - 2) for start in range(3)]

    rows = thirds(functional.pad(bgr, [1] * 4, "replicate"), 2)
    lows, highs = functools.reduce(torch.minimum, rows), functools.reduce(torch.maximum, rows)
    low, high = functools.reduce(torch.maximum, thirds(lows, 3)), functools.reduce(torch.minimum, thirds(highs, 3))
    return gamma_table()[middle(low, middle(*thirds(middle(*rows), 3)), high).int()]


def read(file):
    """Pictures become 1xCxHxW."""
    data = torch.frombuffer(bytearray(Path(file["path"]).read_bytes()), dtype=DTYPES[file["dtype"]])
    data = data.view(file["shape"]).to(torch.get_default_device())
    if data.ndim == 4 or data.shape[-1] == 4:
        return data
    return (data.permute(2, 0, 1)[None] if data.ndim == 3 else data[None, None]).contiguous()


def differing(ours, theirs):
    """The share of elements that are more than one level apart, or for floats a hundredth of the range."""
    bound = 1 if theirs.dtype == torch.uint8 else theirs.abs().max() / 100
    return 1 - ((ours.float() - theirs.float()).abs() <= bound).double().mean().item()


def microseconds(chain, sets, seconds):
    def timed(calls):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for call in range(calls):
            chain(*sets[call % len(sets)])
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / calls

    calls = max(len(sets), int(seconds / 5 / timed(len(sets))))
    return 1e6 * statistics.median(timed(calls) for _ in range(5))


@torch.inference_mode()
def main(request):
    torch.backends.cudnn.benchmark = True
    torch.cuda.set_device(request["device"])
    answer = {"version": torch.__version__}
    for job in request["chains"]:
        # A default device slows every call down, so it holds only while constants are made.
        with torch.device(request["device"]):
            chain, inputs = globals()[job["name"]], [read(file) for file in job["inputs"]]
            share = differing(chain(*inputs), torch.cat([read(file) for file in job["outputs"]]))
        sets = [[each.clone() for each in inputs] for _ in range(job["sets"])]
        answer[job["name"]] = {"microseconds": microseconds(chain, sets, request["seconds"]), "differing": share}
    return answer


if __name__ == "__main__":
    if not torch.cuda.is_available():
        sys.exit(1)
    Path(sys.argv[2]).write_text(json.dumps(main(json.loads(Path(sys.argv[1]).read_text()))))
