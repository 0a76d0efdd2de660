# RT-DETR and RT-DETRv2: object detectors that need no non-maximum suppression.
#
# Bring an ONNX export as `rt_detr_model`, with `labels` if you want names. If its size is free, give its `input` a
# `size`, which is 640 for the published weights. Ultralytics' export needs no recipe: `detect` reads it from its path.
#
# rt_detr(frame) is for an export of the `transformers` package, such as of PekingU/rtdetr_r18vd, whose outputs are
# `logits` and `pred_boxes`. rt_detr_deployed(frame) is for the export of the repository lyuwenyu/RT-DETR, which has the
# second input `orig_target_sizes`. Both give a region for each object, best first.
skerry: 1

models:
  rt_detr_model: {input: {color: rgb, interpolation: linear_antialias, scale: 1/255}}

functions:
  rt_detr:
    in: [frame]
    params: {score: 0.5, classes: null, limit: 300, every: 1}
    steps:
      things:
        op: detect
        in: frame
        model: rt_detr_model
        decoder: detr_sigmoid
        score: score
        classes: classes
        limit: limit
        every: every
    out: things

  # Told that the picture is 1x1, the export gives its boxes as fractions, whatever the size of its input.
  rt_detr_deployed:
    in: [frame]
    params: {score: 0.5, classes: null, limit: 300, every: 1}
    steps:
      things:
        op: detect
        in: {images: frame, orig_target_sizes: [[1, 1]]}
        model: rt_detr_model
        decoder: boxes
        score: score
        classes: classes
        limit: limit
        every: every
    out: things
