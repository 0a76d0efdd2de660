# Decoders as a user would write them. `*_all` decodes every cell; the other first picks those that reach `score`.
skerry: 1
functions:
  # FastestDet gives 1x85x22x22: for each cell of 16 pixels, the objectness, a box and 80 classes.
  fastest_det_all:
    in: [raw]
    steps:
      planes: {expr: "reshape(raw, shape=[85, -1])"}
      scores: {expr: "planes[0] ** 0.6 * reduce_max(planes[5:], axis=0) ** 0.4"}
      offsets: {expr: "permute(planes[1:5], axes=[1, 0])"}
      centres: {expr: "16 * (grid(size=[352, 352], strides=[16])[:, :2] + tanh(offsets[:, :2]))"}
      halves: {expr: "176 * sigmoid(offsets[:, 2:])"}
      rows: {expr: "concat(centres - halves, centres + halves, stack(scores, argmax(planes[5:], axis=0), axis=1), axis=1)"}
    out: rows
  fastest_det:
    in: [raw]
    params: {score: 0.65}
    steps:
      planes: {expr: "reshape(raw, shape=[85, -1])"}
      scores: {expr: "planes[0] ** 0.6 * reduce_max(planes[5:], axis=0) ** 0.4"}
      strong: {expr: "scores >= score"}
      cells: {expr: "permute(planes[:, strong], axes=[1, 0])"}
      centres: {expr: "16 * (grid(size=[352, 352], strides=[16])[:, :2][strong] + tanh(cells[:, 1:3]))"}
      halves: {expr: "176 * sigmoid(cells[:, 3:5])"}
      best: {expr: "stack(scores[strong], argmax(cells[:, 5:], axis=1), axis=1)"}
      rows: {expr: "concat(centres - halves, centres + halves, best, axis=1)"}
    out: rows

  # YOLOv8 gives 1x84x8400: for each cell, a box's centre and size, and 80 classes.
  yolo_all:
    in: [raw]
    steps:
      boxes: {expr: "permute(raw[0, :4], axes=[1, 0])"}
      halves: {expr: "boxes[:, 2:] / 2"}
      best: {expr: "stack(reduce_max(raw[0, 4:], axis=0), argmax(raw[0, 4:], axis=0), axis=1)"}
      rows: {expr: "concat(boxes[:, :2] - halves, boxes[:, :2] + halves, best, axis=1)"}
    out: rows
  yolo:
    in: [raw]
    params: {score: 0.25}
    steps:
      scores: {expr: "reduce_max(raw[0, 4:], axis=0)"}
      strong: {expr: "scores >= score"}
      cells: {expr: "permute(raw[0][:, strong], axes=[1, 0])"}
      halves: {expr: "cells[:, 2:4] / 2"}
      best: {expr: "stack(scores[strong], argmax(cells[:, 4:], axis=1), axis=1)"}
      rows: {expr: "concat(cells[:, :2] - halves, cells[:, :2] + halves, best, axis=1)"}
    out: rows
