# RTMPose: points on each person that a detector has found.
#
# Bring end2end.onnx from one of the ONNX archives that MMPose lists under projects/rtmpose, as `rtmpose_model`. Any
# model with the outputs simcc_x and simcc_y serves, so those for whole bodies do too.
#
# rtmpose(frame, people) gives the regions that the model was run on, with the points and their scores. `aspect` is the
# width of the model's input over its height: give 1 for the square models of hands and faces.
skerry: 1

models:
  rtmpose_model: {input: {color: rgb, mean: [123.675, 116.28, 103.53], std: [58.395, 57.12, 57.375], warp: true}}

functions:
  rtmpose:
    in: [frame, people]
    params: {aspect: 0.75}
    steps:
      crops: {op: align, in: people, scale: 1.25, aspect: aspect}
      raw: {op: infer_each, in: frame, regions: crops, model: rtmpose_model}
      # Each point has a score for every half pixel of each axis (SimCC).
      x: {expr: "argmax(raw.simcc_x, axis=-1) / 2"}
      y: {expr: "argmax(raw.simcc_y, axis=-1) / 2"}
      scores: {expr: "(reduce_max(raw.simcc_x, axis=-1) + reduce_max(raw.simcc_y, axis=-1)) / 2"}
      points: {expr: "to_points(stack(x, y, scores, axis=-1), values=3, third='score')"}
    out: points
