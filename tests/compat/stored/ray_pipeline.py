"""The pipeline whose run left the folder `ray`. It is built in the folder above, since a model's path counts."""

import skerry as sk


def above(regions, least):
    return regions[regions.scores > least]


def make(least=0.7):
    frame = sk.input("frame")
    finder = sk.load_model("inputs/finder.onnx", input={"color": "rgb"}, labels=["cat", "dog"])
    found = sk.op(above)(sk.detect(finder, frame, decoder="boxes"), least=least)
    change = sk.reduce_max(sk.abs_diff(frame, sk.previous(frame)))
    return sk.compile(frame, {"tracks": sk.track(found), "change": change}, backends=["opencv"])
