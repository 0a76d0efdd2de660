"""A Python function as a decoder gives what the built-in one does."""

import pickle

import numpy as np
import pytest
from conftest import CLIP, DEMO

import skerry as sk


@pytest.fixture(scope="module")
def finder():
    keys = {"color": "rgb", "fit": "letterbox", "scale": 2 / 255, "mean": 1}
    return sk.load_model(DEMO / "face_detection_short_range.tflite", input=keys)


def blazeface(outputs, size, score):
    layers = [(np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5) * size / cells for cells in (16, 8)]
    anchors = np.concatenate([layers[0].repeat(2, axis=0), layers[1].repeat(6, axis=0)])
    scores = 1 / (1 + np.exp(-outputs["classificators"][0].clip(-50, 50)))
    keep = scores[:, 0] >= score
    pairs = outputs["regressors"][0, keep].reshape(-1, 8, 2)
    centres, half = anchors[keep] + pairs[:, 0], pairs[:, 1] / 2
    boxes = np.hstack([centres - half, centres + half, scores[keep], 0 * scores[keep]])
    return {"boxes": boxes, "points": anchors[keep, None] + pairs[:, 2:]}


def first_result(x, outputs):
    with pickle.loads(pickle.dumps(sk.compile(x, outputs))).stream(CLIP) as stream:
        return next(iter(stream))


@pytest.mark.parametrize("keys", [{}, {"regions": [[0, 0, 176, 144], [20, 0, 150, 130]]}, {"score": 1}])
def test_a_function_decodes_as_the_built_in_decoder_does(x, finder, keys):
    decoders = {"built_in": "blazeface", "python": blazeface}
    result = first_result(x, {name: sk.detect(finder, x, decoder=it, iou=0.3, **keys) for name, it in decoders.items()})
    assert len(result["python"]) == len(result["built_in"]) == (0 if "score" in keys else len(keys) + 1)
    np.testing.assert_allclose(result["python"].boxes, result["built_in"].boxes, atol=1e-3)
    np.testing.assert_allclose(np.ravel(result["python"].points), np.ravel(result["built_in"].points), atol=1e-3)


def test_every_auto_serves_both_kinds_of_decoder(x, finder):
    steps = {
        "exact": sk.detect(finder, x, decoder="blazeface", iou=0.3, score=0.5),
        "built_in": sk.detect(finder, x, decoder="blazeface", iou=0.3, score=0.5, every="auto"),
        "python": sk.detect(finder, x, decoder=blazeface, iou=0.3, score=0.5, every="auto"),
    }
    results = list(pickle.loads(pickle.dumps(sk.compile(x, steps))).stream(CLIP))
    for name in ("built_in", "python"):
        assert np.mean([result[name].predicted[0] for result in results]) > 0.6
        apart = [np.abs(result[name].points[0] - result["exact"].points[0]).mean() for result in results]
        assert np.mean(apart) < 2


def test_a_python_op_decodes_and_a_wrong_answer_is_named(x, finder):
    def found_by(decoder):
        return sk.compile(x, {"found": sk.detect(finder, x, decoder=decoder)})(np.zeros((256, 256, 3), np.uint8))[
            "found"
        ]

    assert found_by(sk.op(lambda _: [[1, 2, 30, 40, 0.5, 0]])).boxes.tolist() == [[2, 4, 60, 80]]
    with pytest.raises(ValueError, match=r"a decoder returns Nx6 rows .* of the shape \(1, 4\)"):
        found_by(lambda _: [[1, 2, 3, 4]])
