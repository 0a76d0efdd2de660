"""Embedding a folder of JPEGs: examples/embed_photos beside loops of Pillow and OpenVINO. It prints Markdown."""

import argparse
import json
import multiprocessing
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
import openvino
from pictures import Array, make
from PIL import Image, ImageOps

ROOT = Path(__file__).resolve().parents[2]
CORES = len(os.sched_getaffinity(0))
SIDE, SHORT_SIDE = 224, 256
MEAN, STD = np.array([0.485, 0.456, 0.406], np.float32), np.array([0.229, 0.224, 0.225], np.float32)
LONG_SIDES = (320, 500, 500, 640, 640, 800, 1024, 1280, 1600, 2048)
DISTINCT, DISTINCT_LARGE = 200, 20


def write_large_photos(folder: Path, count: int) -> None:
    """As a camera's: 12 million pixels."""
    scene = Image.fromarray(make("rgb", (4800, 3600))[1])
    folder.mkdir()
    for i in range(count):
        if i < DISTINCT_LARGE:
            scene.crop((40 * i, 30 * i, 40 * i + 4000, 30 * i + 3000)).save(folder / f"{i}.jpg", quality=92)
        else:
            (folder / f"{i}.jpg").hardlink_to(folder / f"{i % DISTINCT_LARGE}.jpg")


def write_photos(folder: Path, count: int) -> list[Path]:
    """Both orientations, several shapes and qualities, and a few in gray, in full colour resolution or progressive."""
    random = np.random.default_rng(0)
    scene = Image.fromarray(make("rgb", (2048, 1536))[1])
    paths = [folder / f"{i // 1000}/{i}.jpg" for i in range(count)]
    for i, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        if i >= DISTINCT:
            path.hardlink_to(paths[i % DISTINCT])
            continue
        width = LONG_SIDES[i % len(LONG_SIDES)]
        height = int(width * random.uniform(0.56, 0.75))
        left, top = int(random.integers(2049 - width)), int(random.integers(1537 - height))
        photo = scene.crop((left, top, left + width, top + height))
        photo = photo.transpose(Image.Transpose.TRANSPOSE) if i % 3 == 0 else photo
        photo = photo.convert("L") if i % 29 == 0 else photo
        quality = int(random.integers(75, 96))
        photo.save(path, quality=quality, subsampling=0 if i % 7 == 0 else 2, progressive=i % 19 == 0)
    return paths


def write_model(path: Path, width: float) -> None:
    """MobileNet v1's layers up to its pooling, with random weights."""
    random = np.random.default_rng(0)
    nodes: list[onnx.NodeProto] = []
    weights: list[onnx.TensorProto] = []

    def convolve(taken: int, given: int, side: int, stride: int, groups: int = 1) -> None:
        i, fan_in = len(weights), taken // groups * side * side
        kernel = random.normal(0, (2 / fan_in) ** 0.5, (given, taken // groups, side, side)).astype(np.float32)
        weights.append(onnx.numpy_helper.from_array(kernel, f"w{i}"))
        options = {"strides": [stride] * 2, "pads": [side // 2] * 4, "group": groups}
        nodes.append(onnx.helper.make_node("Conv", [f"x{i}", f"w{i}"], [f"y{i}"], **options))  # type: ignore[arg-type]
        nodes.append(onnx.helper.make_node("Relu", [f"y{i}"], [f"x{i + 1}"]))

    channels = int(32 * width)
    convolve(3, channels, 3, 2)
    for full, stride in [
        (64, 1),
        (128, 2),
        (128, 1),
        (256, 2),
        (256, 1),
        (512, 2),
        *[(512, 1)] * 5,
        (1024, 2),
        (1024, 1),
    ]:
        convolve(channels, channels, 3, stride, channels)
        convolve(channels, int(full * width), 1, 1)
        channels = int(full * width)
    nodes.append(onnx.helper.make_node("GlobalAveragePool", [f"x{len(weights)}"], ["pooled"]))
    nodes.append(onnx.helper.make_node("Flatten", ["pooled"], ["features"]))
    image = onnx.helper.make_tensor_value_info("x0", onnx.TensorProto.FLOAT, [1, 3, SIDE, SIDE])
    features = onnx.helper.make_tensor_value_info("features", onnx.TensorProto.FLOAT, [1, channels])
    graph = onnx.helper.make_graph(nodes, "mobilenet", [image], [features], weights)
    onnx.save(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 13)], ir_version=8), path)


def prepared(path: Path) -> Array:
    """As torchvision's Resize, CenterCrop and Normalize."""
    photo: Image.Image = Image.open(path)
    ImageOps.exif_transpose(photo, in_place=True)
    photo = photo if photo.mode == "RGB" else photo.convert("RGB")
    width, height = (SHORT_SIDE * side // min(photo.size) for side in photo.size)
    left, top = round((width - SIDE) / 2), round((height - SIDE) / 2)
    photo = photo.resize((width, height), Image.Resampling.BILINEAR).crop((left, top, left + SIDE, top + SIDE))
    planes = np.ascontiguousarray(np.asarray(photo).transpose(2, 0, 1), np.float32)
    planes -= 255 * MEAN[:, None, None]
    planes /= 255 * STD[:, None, None]
    return planes[None]


def loop(model: Path, paths: list[Path], threads: int) -> tuple[float, Array]:
    config = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": str(threads), "ENABLE_CPU_PINNING": "NO"}
    request = openvino.Core().compile_model(model, "CPU", config).create_infer_request()
    start = time.perf_counter()
    vectors = np.stack([request.infer(prepared(path), share_inputs=True)[0][0] for path in paths])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return time.perf_counter() - start, vectors


def run_peer(model: Path, paths: list[Path], processes: int) -> tuple[float, Array]:
    shares = [list(share) for share in np.array_split(np.array(paths), processes)]
    with multiprocessing.get_context("spawn").Pool(processes) as pool:
        parts = pool.starmap(loop, [(model, share, CORES // processes) for share in shares])
    return max(seconds for seconds, _ in parts), np.concatenate([vectors for _, vectors in parts])


def run_skerry(model: Path, folder: Path, count: int, *inputs: str) -> tuple[float, Array, resource.struct_rusage]:
    command: list[str | Path] = [
        ROOT / "build/bin/skerry",
        "run",
        ROOT / "examples/embed_photos/embed_photos.yaml",
        *inputs,
    ]
    command += ["--set", f"models.network.path={model}", "--frames", str(count), "--stats", "stats.json"]
    command += ["--save", "vector=vectors.npy", "--results", "index.jsonl", "--omit", "vector"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        messages = process.stderr.read() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(messages)
    seconds = json.loads((folder / "stats.json").read_text())["seconds"]
    return seconds, np.load(folder / "vectors.npy"), usage


def print_shrinking(model: Path, folder: Path, count: int) -> None:
    large = max(count // 50, DISTINCT_LARGE)
    write_large_photos(folder / "large", large)
    print(
        "\n| `--shrink-jpegs` on | Speed-up in processor time | Cosine of the vectors: median, least |\n|---|---|---|"
    )
    for title, name, share in (("Those photos", "photos", count // 5), ("12 million pixels", "large", large)):
        _, exact, slow = run_skerry(model, folder, share, name)
        _, shrunk, fast = run_skerry(model, folder, share, name, "--shrink-jpegs")
        cosines = (exact * shrunk).sum(axis=1)
        gain = (slow.ru_utime + slow.ru_stime) / (fast.ru_utime + fast.ru_stime)
        print(f"| {title} | {gain:.2f} | {np.median(cosines):.5f}, {cosines.min():.5f} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench photos", description=__doc__)
    parser.add_argument("--photos", type=int, default=10_000, help="how many; 10,000 by default")
    parser.add_argument("--width", type=float, default=0.25, choices=(0.25, 0.5, 1), help="of the MobileNet")
    parser.add_argument("--data", help="not needed: the photos and the model are generated")
    options = parser.parse_args()
    if options.photos < 10 * CORES:
        parser.error(f"--photos is at least {10 * CORES}")

    with tempfile.TemporaryDirectory() as name:
        folder, count = Path(name), options.photos
        paths, model = write_photos(folder / "photos", count), folder / "model.onnx"
        write_model(model, options.width)
        # The first run fills the cache of compiled code, so that the memory of the others is not the compiler's.
        run_skerry(model, folder, min(count, DISTINCT), "photos")
        early_memory = run_skerry(model, folder, count // 10, "photos")[2].ru_maxrss / 1024
        seconds, vectors, usage = run_skerry(model, folder, count, "photos")
        memory = usage.ru_maxrss / 1024
        print(f"# Embedding {count} JPEGs on {CORES} cores\n")
        print("| | Photos a second | Skerry's lead | Distance of the vectors: median, greatest |\n|---|---|---|---|")
        print(f"| Skerry | {count / seconds:.0f} | | |")
        for title, processes, share in (("A loop on each core", CORES, count), ("One loop", 1, count // 10)):
            their_seconds, theirs = run_peer(model, paths[:share], processes)
            rate, distances = share / their_seconds, np.linalg.norm(vectors[:share] - theirs, axis=1)
            agreement = f"{np.median(distances):.4f}, {distances.max():.4f}"
            print(f"| {title} | {rate:.0f} | {count / seconds / rate:.2f} | {agreement} |")
            nearest = (theirs[:DISTINCT] @ vectors[:DISTINCT].T).argmax(axis=1)
            if (nearest != np.arange(len(nearest))).any():
                raise SystemExit("A photo's vector is nearer to another photo's than to the peer's for the same one.")
        print(f"\nSkerry held at most {early_memory:.0f} MB for {count // 10} photos, and {memory:.0f} MB for all.")
        print_shrinking(model, folder, count)


if __name__ == "__main__":
    main()
