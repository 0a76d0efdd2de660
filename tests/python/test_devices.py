"""Arrays that stay on a device. PoCL stands in for one, but DLPack and hardware decoding need a CUDA card."""

import pickle

import numpy as np
import pytest
from conftest import CLIP

import skerry as sk

PICTURE = np.random.default_rng(1).integers(0, 256, (40, 52, 3), np.uint8)


def inverting(**options):
    frame = sk.input("frame")
    return sk.compile(frame, {"out": ~frame}, **options)


def test_an_output_stays_on_the_device_and_goes_into_the_next_pipeline():
    pipeline = inverting(target="opencl", device_outputs=True)
    there = pipeline(PICTURE)["out"]
    assert isinstance(there, sk.DeviceArray)
    assert (there.shape, there.dtype, there.device) == (PICTURE.shape, np.uint8, "opencl:0")
    assert np.array_equal(there, ~PICTURE)
    assert np.array_equal(pipeline(there)["out"], PICTURE)
    assert np.array_equal(pickle.loads(pickle.dumps(there)), ~PICTURE)
    for other in inverting(), inverting(target="opencl"):
        back = other(sk.Image(there, color="rgb"))["out"]
        assert isinstance(back, np.ndarray)
        assert np.array_equal(back, PICTURE)
    with pytest.raises(BufferError, match="cannot be shared"):
        there.__dlpack__()


def test_a_stream_takes_and_gives_device_arrays():
    pipeline = inverting(target="opencl", device_outputs=True)
    frames = [pipeline(PICTURE + level)["out"] for level in range(5)]
    results = [result["out"] for result in pipeline.stream(frames)]
    assert [np.array_equal(result, PICTURE + level) for level, result in enumerate(results)] == [True] * 5


def test_planes_on_two_devices_are_refused():
    frame = sk.input("frame")
    pipeline = sk.compile(frame, {"out": sk.convert_color(frame, to="nv12")}, target="opencl", device_outputs=True)
    luma, chroma = pipeline(PICTURE)["out"].planes
    assert np.asarray(sk.Image(luma, chroma, color="nv12")).shape == PICTURE.shape
    with pytest.raises(sk.UsageError, match="planes on opencl:0 and on cpu"):
        inverting()(sk.Image(luma, np.asarray(chroma), color="nv12"))


def test_pytorchs_tensors_come_and_go_without_a_copy():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("there is no CUDA card")
    given = torch.from_numpy(PICTURE).cuda()
    pipeline = inverting(target="cuda", device_outputs=True)
    for view in given, given[3:30, 5:41], given.transpose(0, 1), given[..., 1]:
        assert torch.equal(torch.from_dlpack(pipeline(view)["out"]), ~view)
    assert torch.equal(torch.from_dlpack(pipeline(sk.Image(given[..., 1:2]))["out"]), ~given[..., 1])
    assert np.array_equal(inverting()(given)["out"], ~PICTURE)
    result = pipeline(given)["out"]
    assert torch.from_dlpack(result).data_ptr() == torch.from_dlpack(result).data_ptr()


@pytest.mark.parametrize("target", ["cuda", "cpu"])
def test_a_card_decodes_what_the_processor_does(target):
    frame = sk.input("frame")
    # It holds more frames than the decoder has surfaces to lend.
    graph = frame, {"out": sk.convert_color(sk.upcoming(frame, frames=20), to="bgr")}
    try:
        stream = sk.compile(*graph, target=target).stream(sk.Source(CLIP, decoder="cuda"))
    except sk.UsageError as error:
        pytest.skip(str(error))
    for ours, wanted in zip(stream, sk.compile(*graph).stream(CLIP), strict=True):
        assert np.array_equal(ours["out"], wanted["out"])
