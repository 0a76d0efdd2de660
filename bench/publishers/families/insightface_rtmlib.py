"""The recipes scrfd, rtmpose and face_recognition, against InsightFace's and rtmlib's code on made-up networks.

Each network is a few layers with seeded weights and the real one's outputs, so that its answers depend on the
preprocessing as well as on the decoding.
"""

from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import compare
import cv2
import numpy as np
import onnx
import openvino
from compare import Difference
from harness import Bench, Row
from insightface.model_zoo.arcface_onnx import ArcFaceONNX
from insightface.model_zoo.scrfd import SCRFD
from onnx import helper, numpy_helper
from rtmlib import RTMPose
from skimage.transform import estimate_transform

ENVIRONMENT = "insightface"
PACKAGES = ["insightface==2.1", "rtmlib==0.0.16", "openvino"]

ARCFACE = [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
INTEL = [[0.3156, 0.4616], [0.6826, 0.4616], [0.5003, 0.6405], [0.3495, 0.8247], [0.6534, 0.8247]]


class Network:
    """Builds an ONNX file whose input is "image"."""

    def __init__(self, width: int, height: int) -> None:
        self.shape = [1, 3, height, width]
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []
        self.random = np.random.default_rng(1)

    def add(self, op: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        """An input is a node's name or an array."""
        names = []
        for given in inputs:
            if not isinstance(given, str):
                array = given.astype(np.float32) if given.dtype == np.float64 else given
                self.weights.append(numpy_helper.from_array(array, f"weight{len(self.weights)}"))
            names.append(given if isinstance(given, str) else self.weights[-1].name)
        name = name or str(400 + len(self.nodes))
        self.nodes.append(helper.make_node(op, names, [name], **attributes))
        return name

    def pooled(self, side: int) -> str:
        return self.add("AveragePool", "image", kernel_shape=[side, side], strides=[side, side])

    def save(self, path: Path, outputs: list[str]) -> Path:
        image = helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, self.shape)
        results = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "made_up", [image], results, self.weights)
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
        onnx.save(onnx.shape_inference.infer_shapes(model), path)
        return path


def run(bench: Bench, recipe: str, models: Any, steps: Any, pictures: list[Path]) -> list[Any]:
    pipeline = {"import": [recipe], "models": models, "steps": steps, "outputs": list(steps)}
    return bench.run(pipeline, pictures)


def scrfd(bench: Bench) -> list[Difference]:
    net, outputs = Network(640, 640), []
    for values, mean in ((1, 0.0), (4, 2.0), (10, 0.0)):
        for stride in (8, 16, 32):
            cells = 640 // stride
            pixels = net.add("Transpose", net.pooled(stride), perm=[0, 2, 3, 1])
            mixed = net.add("MatMul", pixels, net.random.normal(0, 0.1, (3, 2 * values)))
            bias = net.random.normal(mean, 0.3, (cells, cells, 2 * values))
            if values == 1:
                # A few faces of each stride, away from the edges, to which Skerry clips and InsightFace does not.
                bias[:] = -9
                row, column = net.random.integers(4, cells // 2, (2, 3))
                bias[row, column] = net.random.uniform(1, 4, (3, 2))
            head = net.add("Reshape", net.add("Add", mixed, bias), np.array([-1, values]))
            outputs.append(net.add("Sigmoid", head) if values == 1 else head)
    path, pictures = net.save(bench.folder / "scrfd.onnx", outputs), bench.photos()
    detector, theirs = SCRFD(str(path)), []
    for picture in pictures:
        found = zip(*detector.detect(cv2.imread(str(picture))), strict=True)
        theirs.append([{"box": row[:4], "score": row[4], "points": points} for row, points in found])
    ours = run(bench, "scrfd", {"scrfd_model": {"path": path}}, {"faces": {"op": "scrfd", "in": "frame"}}, pictures)
    return compare.regions([result["faces"] for result in ours], theirs, distance=1, score=0.01)


def rtmpose(bench: Bench) -> list[Difference]:
    net = Network(192, 256)
    features = net.add("Flatten", net.pooled(64))
    for name, bins in (("simcc_x", 384), ("simcc_y", 512)):
        mixed = net.add("MatMul", features, net.random.normal(0, 0.005, (36, 17 * bins)))
        peaks = 0.8 * np.eye(bins)[net.random.integers(0, bins, 17)]
        net.add("Add", net.add("Reshape", mixed, np.array([1, 17, bins])), peaks, name=name)
    path = net.save(bench.folder / "rtmpose.onnx", ["simcc_x", "simcc_y"])
    pictures = [bench.picture("astronaut.png"), bench.picture("coffee.png")]
    boxes = [[90, 60, 160, 300], [200, 150, 380, 240]]
    model = RTMPose(str(path))
    # The models are trained on RGB, and rtmlib passes on the order that it is given.
    theirs = [model(cv2.imread(str(picture))[..., ::-1].copy(), boxes) for picture in pictures]
    steps = {"boxes": {"op": "constant", "value": boxes}, "people": {"op": "rtmpose", "in": ["frame", "boxes"]}}
    ours = [result["people"] for result in run(bench, "rtmpose", {"rtmpose_model": {"path": path}}, steps, pictures)]
    points, scores = ([[person[key] for person in people] for people in ours] for key in ("points", "point_scores"))
    return [
        *compare.numbers("points", points, [found[0] for found in theirs], 0.1, " px"),
        *compare.numbers("scores", scores, [found[1] for found in theirs], 0.01),
    ]


def faces_and_vectors(bench: Bench, embedder: Any, keys: Any) -> tuple[list[Path], list[Any]]:
    pictures = [bench.picture("astronaut.png"), *bench.frames("asl_book.mkv", [10, 50])]
    models = {"yunet": {"path": bench.data("models/yunet_s_640_640.onnx")}, "face_embedder": embedder}
    steps = {
        "faces": {"op": "detect", "in": "frame", "model": "yunet", "decoder": "yunet", "score": 0.5},
        "vectors": {"op": "face_vectors", "in": ["frame", "faces"], **keys},
    }
    return pictures, run(bench, "face_recognition", models, steps, pictures)


def arcface(bench: Bench) -> list[Difference]:
    net = Network(112, 112)
    vector = net.add("MatMul", net.add("Flatten", net.pooled(8)), net.random.normal(0, 1, (588, 512)))
    path = net.save(bench.folder / "arcface.onnx", [vector])
    embedder = {"path": path, "input": {"color": "rgb", "mean": 127.5, "std": 127.5}}
    pictures, ours = faces_and_vectors(bench, embedder, {"template": ARCFACE, "size": 112})
    model = ArcFaceONNX(str(path))
    theirs = [
        model.get(cv2.imread(str(picture)), SimpleNamespace(kps=np.array(face["points"])))
        for picture, result in zip(pictures, ours, strict=True)
        for face in result["faces"]
    ]
    return compare.vectors([vector for result in ours for vector in result["vectors"]], theirs, 0.01)


def reidentification(bench: Bench) -> list[Difference]:
    """Aligned as the model's description says, with scikit-image and OpenCV, and run by OpenVINO."""
    path = bench.data("models/face-reidentification-retail-0095.xml")
    pictures, ours = faces_and_vectors(bench, {"path": path}, {})
    model, theirs = openvino.compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"}), []
    for picture, result in zip(pictures, ours, strict=True):
        for face in result["faces"]:
            matrix = estimate_transform("similarity", np.array(face["points"]), 128 * np.array(INTEL)).params[:2]
            crop = cv2.warpAffine(cv2.imread(str(picture)), matrix, (128, 128))
            theirs.append(model(crop.transpose(2, 0, 1)[None].astype(np.float32))[0])
    return compare.vectors([vector for result in ours for vector in result["vectors"]], theirs, 0.01)


INSIGHTFACE = f"insightface {version('insightface')}"
ROWS = [
    Row("SCRFD", "made-up tensors", INSIGHTFACE, scrfd),
    Row("ArcFace", "made-up tensors", INSIGHTFACE, arcface, decoded=False),
    Row("RTMPose", "made-up tensors", f"rtmlib {version('rtmlib')}", rtmpose),
    Row(
        "face-reidentification-retail-0095",
        "trained",
        "OpenVINO",
        reidentification,
        publishers_own=False,
        decoded=False,
    ),
]
