"""MediaPipe's face mesh, used as its manual advises, behind OpenCV's reader on a second thread.

usage: mediapipe_mesh.py search|track VIDEO FRAMES RESULTS
"""

import sys

import cv2
import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh
from peer import Array, frames_of, on_a_thread, timed, write_faces


def as_input(frame: Array) -> Array:
    rgb = cv2.cvtColor(frame, cv2.COLOR_BGR2RGB, dst=frame)
    # MediaPipe copies a frame that could be written to.
    rgb.flags.writeable = False
    return rgb


def main(mode: str, video: str, frames: str, results: str) -> None:
    reader = cv2.VideoCapture(video)
    width, height = (int(reader.get(side)) for side in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
    # While it tracks, it runs the detector only if it has fewer faces than its limit.
    tracks = mode == "track"
    with FaceMesh(static_image_mode=not tracks, max_num_faces=1 if tracks else 300) as mesh:
        mesh.process(np.zeros((height, width, 3), np.uint8))
        found = timed(map(mesh.process, on_a_thread(map(as_input, frames_of(reader, int(frames))))))

    meshes = ([face.landmark for face in frame.multi_face_landmarks or []] for frame in found)
    write_faces(
        ([{"points": [(p.x * width, p.y * height) for p in face]} for face in faces] for faces in meshes), results
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
