# The demo: a mesh of 468 points on every face. `./dev demo` fetches the two models.
skerry: 1
inputs: [frame]

models:
  blazeface:
    path: ../../.deps/demo/face_detection_short_range.tflite
    input: {color: rgb, fit: letterbox, scale: 2/255, mean: 1}  # -1 to 1
  landmarks:
    path: ../../.deps/demo/face_landmark.tflite
    input: {color: rgb, scale: 1/255}                           # 0 to 1

steps:
  faces: {op: detect, in: frame, model: blazeface, decoder: blazeface, score: 0.5, merge: weighted}
  # The second model was trained on squares with a margin, in which the eyes (points 0 and 1) are level.
  squares: {op: align, in: faces, square: true, scale: 1.5, level: [0, 1]}
  fitted: {op: infer_each, in: frame, regions: squares, model: landmarks}
  # Its output conv2d_21 holds x, y and depth for each point.
  mesh: {op: to_points, in: fitted.conv2d_21, values: 3}
  picture: {op: draw, in: frame, regions: mesh, boxes: false, labels: false}

outputs: [faces, mesh, picture]
