"""MediaPipe's face mesh behind OpenCV's reader. usage: mediapipe_mesh.py VIDEO FRAMES RESULTS"""

import json
import sys
import time

import cv2
import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh


def main(video: str, frames: int, results: str) -> None:
    reader = cv2.VideoCapture(video)
    width, height = (int(reader.get(side)) for side in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
    # In this mode it looks for faces in every frame, as the pipeline does.
    with FaceMesh(static_image_mode=True, max_num_faces=300) as mesh:
        mesh.process(np.zeros((height, width, 3), np.uint8))
        start = time.perf_counter()
        found = [mesh.process(cv2.cvtColor(reader.read()[1], cv2.COLOR_BGR2RGB)) for _ in range(frames)]
        seconds = time.perf_counter() - start

    with open(results, "w") as file:
        for frame in found:
            faces = [[(p.x * width, p.y * height) for p in face.landmark] for face in frame.multi_face_landmarks or []]
            print(json.dumps([{"points": points} for points in faces]), file=file)
    print(json.dumps({"frames": frames, "seconds": seconds}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
