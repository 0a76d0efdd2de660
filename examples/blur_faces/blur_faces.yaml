# Blurs every face in a video, and lists the stretches that deserve a look. The copy is upright, and keeps the sound.
# Bring YuNet, the face detector of the OpenCV Zoo, as ONNX.
#
#   skerry run blur_faces.yaml phone.mp4 --save blurred=private.mp4 --results check.csv
skerry: 1
inputs: [frame]

models:
  finder:
    path: yunet.onnx
    input: {color: bgr, size: 640, fit: letterbox, anchor: top_left}

steps:
  # A blurred wall does less harm than a face that shows, so the threshold is low.
  found: {op: detect, in: frame, model: finder, decoder: yunet, score: 0.3}
  # A face is covered from a second before it is first found until a second after it is last found.
  faces: {op: track, in: found, score: 0.3, hold: 1, lead: 1}
  heads: {op: align, in: faces, scale: 1.5}
  blurred: {op: blur_regions, in: frame, regions: heads}

  # Where a box is only a guess, a face may show beside it.
  guessed: {expr: "faces[faces.predicted]"}
  check: {op: stretches, in: guessed, gap: 1}

outputs: [check, blurred]
