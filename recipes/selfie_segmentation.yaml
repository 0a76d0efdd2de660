# MediaPipe's selfie segmentation: a mask of the people near the camera.
#
# Bring one file from the PyPI package mediapipe 0.10.21, under mediapipe/modules. Its `_landscape` form works too.
#
#   selfie_segmenter   selfie_segmentation/selfie_segmentation.tflite
#
# selfie_segmentation(frame) gives an f32 image of the frame's size, from 0 for the background to 1 for a person. Use it
# as the weight of `blend`, to replace or blur the background.
skerry: 1

models:
  selfie_segmenter: {input: {color: rgb, scale: 1/255, warp: true}}

functions:
  selfie_segmentation:
    in: [frame]
    steps:
      person: {expr: "to_mask(infer(frame, model=selfie_segmenter))"}
    out: person
