# Blurs every face in a video. The copy is upright, and keeps the sound.
# Bring YuNet, the face detector of the OpenCV Zoo, as ONNX.
#
#   skerry run blur_faces.yaml phone.mp4 --save blurred=private.mp4
skerry: 1
inputs: [frame]

models:
  finder:
    path: yunet.onnx
    input: {color: bgr, size: 640, fit: letterbox, anchor: top_left}

steps:
  # A blurred wall does less harm than a face that shows, so the threshold is low.
  found: {op: detect, in: frame, model: finder, decoder: yunet, score: 0.3}
  # Where the detector misses a face, its box moves on for a second.
  faces: {op: track, in: found, hold: 1}
  heads: {op: align, in: faces, scale: 1.5}
  blurred: {op: blur_regions, in: frame, regions: heads}

outputs: [faces, blurred]
