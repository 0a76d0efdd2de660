# SCRFD, InsightFace's face detector: a box and five points for each face.
#
# Bring a model with key points as `scrfd_model`, such as det_10g.onnx of InsightFace's pack buffalo_l or det_500m.onnx
# of buffalo_s. It has nine outputs. InsightFace licenses its weights for non-commercial research only.
#
# scrfd(frame) gives a region for each face. The points are the eyes, the nose and the corners of the mouth, from the
# picture's left. For smaller faces, give the model's `input` a larger `size`, in multiples of 32.
skerry: 1

models:
  scrfd_model: {input: {color: rgb, size: 640, fit: letterbox, anchor: top_left, mean: 127.5, std: 128}}

functions:
  scrfd:
    in: [frame]
    params: {score: 0.5, iou: 0.4, limit: 300}
    steps:
      faces: {op: detect, in: frame, model: scrfd_model, decoder: scrfd_decoder, score: score, iou: iou, limit: limit}
    out: faces

  # The outputs' names differ between exports, but not their order: scores, boxes and points, each for three strides.
  scrfd_decoder:
    in: [raw]
    params: {size: null, iou: 0.4}
    steps:
      # Each cell has two anchors, at its top left corner.
      cells: {expr: "grid(size=size, strides=[8, 16, 32])[:, None, :]"}
      stride: {expr: "cells[..., 2:]"}
      corner: {expr: "cells[..., :2] * stride"}
      scores: {expr: "reshape(concat(raw['0'], raw['1'], raw['2'], axis=-2), shape=[-1, 2, 1])"}
      sides: {expr: "reshape(concat(raw['3'], raw['4'], raw['5'], axis=-2), shape=[-1, 2, 4]) * stride"}
      offsets: {expr: "reshape(concat(raw['6'], raw['7'], raw['8'], axis=-2), shape=[-1, 2, 5, 2])"}
      rows: {expr: "concat(corner - sides[..., :2], corner + sides[..., 2:], scores, scores * 0, axis=2)"}
      boxes: {expr: "reshape(rows, shape=[-1, 6])"}
      points: {expr: "reshape(corner[:, None] + offsets * stride[:, None], shape=[-1, 5, 2])"}
    out: {boxes: boxes, points: points}
