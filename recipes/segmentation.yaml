# Semantic segmentation: the class of each pixel, and a picture that shows the classes.
#
# Bring a model as `segmenter`, such as DeepLab's deeplabv3_mnv2_dm05_pascal_quant.tflite from the repository
# google-coral/test_data. It gives a class number for each pixel, or a score for each class and pixel. It gets RGB from
# 0 to 255, as that one wants, so give another model its own normalisation:
#
#   SegFormer, UPerNet, torchvision's   input: {scale: 1/255, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
#   DeepLab with float inputs           input: {mean: 127.5, std: 127.5}
#
# segmentation(frame) gives an i32 image of class numbers, of the frame's size. draw_segmentation(frame, classes) tints
# the frame with PASCAL VOC's palette, or with `colors`.
skerry: 1

models:
  segmenter: {input: {color: rgb, interpolation: linear_antialias}}

functions:
  segmentation:
    in: [frame]
    steps:
      classes: {expr: "to_class_map(infer(frame, model=segmenter))"}
    out: classes

  draw_segmentation:
    in: [frame, classes]
    params: {opacity: 0.5, colors: null}
    steps:
      tints: {op: apply_palette, in: classes, colors: colors}
      picture: {expr: "blend(tints, convert_color(frame, to='bgr'), opacity)"}
    out: picture
