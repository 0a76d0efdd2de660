# Gives each face a vector of length 1, so that the dot product of two says how alike they are.
# Bring YuNet, the face detector of the OpenCV Zoo, and an ArcFace network of 112x112, as ONNX.
#
#   skerry run align_faces.yaml photos/ --results faces.jsonl
skerry: 1
inputs: [frame]

models:
  finder:
    path: yunet.onnx
    input: {color: bgr, size: 640, fit: letterbox, anchor: top_left}
  recogniser:
    path: arcface.onnx
    input: {color: rgb, scale: 2/255, mean: 1}

steps:
  faces: {op: detect, in: frame, model: finder, decoder: yunet, score: 0.6}
  aligned:
    op: align_to_template
    in: faces
    size: 112
    # ArcFace's places for the eyes, the nose and the corners of the mouth.
    points: [[38.29, 51.70], [73.53, 51.50], [56.03, 71.74], [41.55, 92.37], [70.73, 92.20]]
  features: {op: infer_each, in: frame, regions: aligned, model: recogniser}
  vectors: {op: normalize, in: features}

outputs: [faces, vectors]
