# RF-DETR, Roboflow's object detector, which needs no non-maximum suppression.
#
# Bring what `export()` of the package `rfdetr` writes as `rf_detr_model`. Its outputs are `dets` and `labels`; `logits`
# and `pred_boxes` serve too. The weights for COCO number their classes as COCO's ids do, from 1 to 90 with gaps, so a
# file of `labels` needs a line for each number from 0.
#
# rf_detr(frame) gives a region for each object, best first. The masks of a segmentation model are left out.
skerry: 1

models:
  rf_detr_model:
    input: {color: rgb, scale: 1/255, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}

functions:
  rf_detr:
    in: [frame]
    params: {score: 0.5, classes: null, limit: 300, every: 1}
    steps:
      things:
        op: detect
        in: frame
        model: rf_detr_model
        decoder: detr_sigmoid
        score: score
        classes: classes
        limit: limit
        every: every
    out: things
