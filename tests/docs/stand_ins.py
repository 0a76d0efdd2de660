"""Writes stand-ins for the detector and the video of docs/getting-started.md into the current folder.

The video shows one bright bar that moves from left to right. The model has the real one's input and output, and gives
a box round whatever is bright.
"""

import os
import subprocess
from pathlib import Path

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

import numpy as np
import openvino as ov
import openvino.opset13 as ops

SIDE = 512


def write_detector():
    image = ops.parameter([1, 3, SIDE, SIDE], np.float32, name="image")
    bright = ops.convert(ops.greater(ops.reduce_max(image, [0, 1, 2]), np.float32(128)), np.float32)
    places = np.linspace(0, 1, SIDE, dtype=np.float32)
    middle = ops.divide(ops.reduce_sum(ops.multiply(bright, places), [0]), ops.reduce_sum(bright, [0]))
    # An SSD's row: image, class, score, x1, y1, x2, y2.
    at_zero = np.float32([[[[0, 0, 0.9, -0.1, 0.2, 0.1, 0.9]]]])
    row = ops.add(ops.multiply(middle, np.float32([0, 0, 0, 1, 0, 1, 0])), at_zero)
    ov.save_model(ov.Model([row], [image]), "person-detection-0202.xml")


def write_video():
    with open("bar.y4m", "wb") as file:
        file.write(b"YUV4MPEG2 W160 H120 F10:1 Cmono\n")
        for left in range(10, 120, 4):
            frame = np.zeros((120, 160), np.uint8)
            frame[24:108, left : left + 32] = 230
            file.write(b"FRAME\n" + frame.tobytes())
    Path("copy.yaml").write_text("{skerry: 1, inputs: [frame], outputs: [frame]}")
    subprocess.run(["skerry", "run", "copy.yaml", "bar.y4m", "--save", "frame=video.mp4"], check=True)


write_detector()
write_video()
