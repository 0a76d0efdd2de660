"""Arrays on their way in and out."""

import gc
import pickle
import weakref

import numpy as np
import PIL.Image
import pytest

import skerry as sk

PICTURE = np.random.default_rng(1).integers(0, 256, (40, 52, 3), np.uint8)
VIEWS = {
    "crop": PICTURE[3:30, 5:41],
    "every other row": PICTURE[::2],
    "every other column": PICTURE[:, ::2],
    "reversed channels": PICTURE[..., ::-1],
    "upside down": PICTURE[::-1],
    "transposed": PICTURE.transpose(1, 0, 2),
    "one channel": PICTURE[..., 1],
    "one row repeated": np.broadcast_to(PICTURE[:1], PICTURE.shape),
    "one column": PICTURE[:, 7:8],
    "read-only": np.frombuffer(PICTURE.tobytes(), np.uint8).reshape(PICTURE.shape),
}


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.fixture(scope="module")
def invert():
    x = sk.input("x")
    return sk.compile(x, {"y": 255 - x, "same": x})


@pytest.mark.parametrize("name", VIEWS)
def test_a_view_gives_what_its_packed_copy_does(invert, name):
    assert np.array_equal(invert(VIEWS[name])["y"], 255 - VIEWS[name])


@pytest.mark.parametrize("wrap", [np.asarray, OnlyDlpack, memoryview])
@pytest.mark.parametrize("name", ["crop", "every other row"])
def test_rows_that_lie_apart_are_not_copied(x, name, wrap):
    shares = sk.op(lambda seen: np.shares_memory(seen, PICTURE), returns=sk.Type.object())
    assert sk.compile(x, shares(x))(wrap(VIEWS[name]))["output0"] is True


@pytest.mark.parametrize("dtype", ["i1", "u2", "i2", "i4", "i8", "f2", "f4", "f8", "?", ">f4"])
def test_tensors_of_each_type_and_any_strides(x, dtype):
    tensor = np.arange(24).reshape(2, 3, 4).astype(dtype)[:, ::-1].transpose(2, 0, 1)
    joined = sk.compile(x, sk.concat(x, x))(tensor)["output0"]
    assert joined.dtype == tensor.dtype.newbyteorder("=")
    assert np.array_equal(joined, np.concatenate([tensor, tensor], -1))


def test_a_field_of_records_is_not_aligned(x):
    records = np.zeros(5, [("tag", "u1"), ("value", "f4")])
    records["value"] = range(5)
    assert sk.compile(x, x * 2)(records["value"])["output0"].tolist() == [0, 2, 4, 6, 8]


def test_a_float_mask_of_width_257(x):
    padded = np.random.default_rng(2).random((9, 300), np.float32)
    result = sk.compile(x, {"twice": x * 2, "same": x})(sk.Image(padded[:, :257]))
    assert np.array_equal(result["twice"], padded[:, :257] * 2)
    assert np.array_equal(result["same"], padded[:, :257])


def test_nv12_with_padding(x):
    memory = np.full((48 + 18, 128), 255, np.uint8)
    y, uv = memory[:36, :100], memory[48:, :100].reshape(18, 50, 2)
    y[:], uv[:] = (np.random.default_rng(3).integers(16, 235, each.shape) for each in (y, uv))
    pipeline = sk.compile(x, {"bgr": sk.convert_color(x, to="bgr"), "same": x})
    padded, packed = (pipeline(sk.Image(*planes, color="nv12")) for planes in ((y, uv), (y.copy(), uv.copy())))
    assert np.array_equal(padded["bgr"], packed["bgr"])
    assert np.array_equal(np.asarray(padded["same"]), packed["bgr"])
    assert all(map(np.array_equal, padded["same"].planes, (y, uv)))


def test_colour_tags_reach_the_conversion():
    planes = [np.full(shape, value, np.uint8) for shape, value in (((2, 2), 63), ((1, 1), 102), ((1, 1), 240))]
    assert np.allclose(np.asarray(sk.Image(*planes, color="i420", matrix="bt709"))[0, 0], (0, 0, 255), atol=2)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "CMYK"])
def test_a_picture_of_pillows_keeps_its_colours(x, mode):
    red = PIL.Image.new("RGB", (2, 2), "red").convert(mode)
    pipeline = sk.compile(x, {"bgr": sk.convert_color(x, to="bgr")})
    for result in pipeline(red), pipeline(sk.Image(red)), next(pipeline.stream([red])):
        assert result["bgr"][0, 0].tolist() == [0, 0, 255]


def test_a_declared_type_has_colour_tags():
    tags = {"matrix": "bt709", "range": "full"}
    frame = sk.input("frame", sk.Type.image("nv12", **tags))
    planes = np.zeros((2, 2), np.uint8), np.zeros((1, 1, 2), np.uint8)
    same = sk.compile(frame, frame)(sk.Image(*planes, color="nv12", **tags))["frame"]
    assert (same.matrix, same.range) == ("bt709", "full")


def test_a_declared_type_says_what_an_array_is():
    x = sk.input("x", sk.Type.image("rgb"))
    assert np.array_equal(sk.compile(x, sk.convert_color(x, to="bgr"))(PICTURE)["output0"], PICTURE[..., ::-1])


def test_results_are_the_callers_own(invert):
    picture = PICTURE.copy()
    first = dict(invert(picture))
    first["same"][:] = 0
    first["y"][0] = 7
    for _ in range(5):
        invert(np.zeros_like(picture))["y"]
    assert np.array_equal(picture, PICTURE)
    assert (first["y"][0] == 7).all() and np.array_equal(first["y"][1:], 255 - PICTURE[1:])


def test_constants_do_not_follow_their_array_or_a_result(x):
    numbers = np.ones(3, np.float32)
    pipeline = sk.compile(x, {"sum": x + numbers, "constant": sk.constant([1, 2])})
    numbers[:] = 5
    pipeline([0, 0, 0])["constant"][:] = 9
    assert {name: array.tolist() for name, array in pipeline([0, 0, 0]).items()} == {"sum": [1] * 3, "constant": [1, 2]}


def test_inputs_are_let_go(x):
    pipeline, picture = sk.compile(x, x + 1), PICTURE.copy()
    alive = weakref.ref(picture)
    pipeline(picture)
    del picture
    pipeline(PICTURE)
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: np.zeros(3, np.complex64), sk.UsageError, "no element type complex64"),
        (lambda: np.zeros((1,) * 9, np.float32), sk.Error, "8"),
        (lambda: "photo.jpg", TypeError, "give files to Pipeline.stream"),
        (lambda: None, sk.UsageError, "'x' was given nothing"),
        (lambda: sk.Image(np.zeros((0, 4), np.uint8)), sk.Error, "4x0"),
        (lambda: sk.Image(np.zeros(4, np.uint8)), sk.UsageError, "HxW or HxWxC"),
        (lambda: sk.Image(PICTURE, color="gray"), sk.UsageError, "must be a tensor u8 40x52,"),
        (lambda: sk.Image(PICTURE[..., 0], color="nv12"), sk.UsageError, "has 2 planes, not 1"),
        (lambda: sk.Image(PICTURE[..., 0], PICTURE[:5, :5, :2], color="nv12"), sk.UsageError, "20x26x2"),
        (lambda: sk.Regions([[1, 2, 3]]), sk.UsageError, r"boxes of 1 regions have the shape \(1, 3\)"),
        (lambda: sk.Regions([[1, 2, 3, 4]], scores=[1, 2]), sk.UsageError, "scores"),
    ],
)
def test_bad_input_is_refused(invert, make, error, message):
    with pytest.raises(error, match=message):
        invert(make())


def test_regions_keep_all_that_is_known_of_them(x):
    points = [[[1, 1], [3, 3]], [[5, 6]]]
    given = sk.Regions([[0, 0, 4, 4], [5, 6, 7, 9]], scores=[0.5, np.nan], labels=["é", ""], ids=[7, -1], points=points)
    back = pickle.loads(pickle.dumps(sk.compile(x, sk.identity(x))(given)["output0"]))
    assert np.array_equal(back.boxes, given.boxes) and np.array_equal(back.scores, given.scores, equal_nan=True)
    assert (back.labels.tolist(), back.ids.tolist(), back.classes.tolist()) == (["é", ""], [7, -1], [-1, -1])
    assert [row.tolist() for row in back.points] == points
    assert back[back.ids < 0].corners.tolist() == [[[5, 6], [7, 6], [7, 9], [5, 9]]]


def test_a_turned_region_stays_turned_until_its_box_is_changed(x):
    align, same = sk.compile(x, sk.align(x, level=[0, 1])), sk.compile(x, sk.identity(x))
    turned = align(sk.Regions([[-1, -1, 1, 1]], points=[[[0, 0], [1, 1]]]))["output0"]
    assert np.allclose(same(turned)["output0"].corners[0, 0], [0, -(2**0.5)], atol=1e-5)
    turned.boxes[:] = 0, 0, 2, 2
    assert turned.corners[0, 0].tolist() == same(turned)["output0"].corners[0, 0].tolist() == [0, 0]


def test_an_empty_list_has_the_class_of_a_full_one(x):
    boxes = sk.input("boxes", sk.Type.regions())
    pipeline = sk.compile([x, boxes], {"crops": sk.crop_each(x, regions=boxes), "grown": sk.align(boxes, scale=2)})
    nothing = pipeline(PICTURE, [])
    assert nothing["crops"] == [] and nothing["grown"].boxes.shape == (0, 4)
    flat, crop = pipeline(PICTURE, boxes=[[2, 2, 2, 9], [4, 6, 10, 9]])["crops"]
    assert flat is None and np.array_equal(crop, PICTURE[6:9, 4:10])
