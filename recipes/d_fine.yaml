# D-FINE: an object detector that needs no non-maximum suppression.
#
# Bring an ONNX export as `d_fine_model`, with `labels` if you want names. If its size is free, give its `input` a
# `size`, which is 640 for the published weights.
#
# d_fine(frame) is for an export of the `transformers` package, such as of ustc-community/dfine-nano-coco, whose outputs
# are `logits` and `pred_boxes`. d_fine_deployed(frame) is for the export of the repository Peterande/D-FINE, which has
# the second input `orig_target_sizes`. Both give a region for each object, best first.
skerry: 1

models:
  d_fine_model: {input: {color: rgb, interpolation: linear_antialias, scale: 1/255}}

functions:
  d_fine:
    in: [frame]
    params: {score: 0.5, classes: null, limit: 300, every: 1}
    steps:
      things:
        op: detect
        in: frame
        model: d_fine_model
        decoder: detr_sigmoid
        score: score
        classes: classes
        limit: limit
        every: every
    out: things

  # Told that the picture is 1x1, the export gives its boxes as fractions, whatever the size of its input.
  d_fine_deployed:
    in: [frame]
    params: {score: 0.5, classes: null, limit: 300, every: 1}
    steps:
      things:
        op: detect
        in: {images: frame, orig_target_sizes: [[1, 1]]}
        model: d_fine_model
        decoder: boxes
        score: score
        classes: classes
        limit: limit
        every: every
    out: things
