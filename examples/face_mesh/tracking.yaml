# A face mesh for video, as MediaPipe runs it: the last frame's points say where to look, and the detector runs only
# while there is no face. It follows one face; the recipe track_face_mesh follows several. `./dev demo` fetches the models.
#
#   skerry run tracking.yaml VIDEO --results mesh.jsonl --save picture=mesh.mp4
skerry: 1
inputs: [frame]

models:
  blazeface:
    path: ../../.deps/demo/face_detection_short_range.tflite
    input: {color: rgb, fit: letterbox, scale: 2/255, mean: 1, warp: true}
  landmarks:
    path: ../../.deps/demo/face_landmark.tflite
    input: {color: rgb, scale: 1/255, warp: true}

steps:
  known: {op: previous, in: next}
  # While the face is known, `search` is skipped, and so are `faces` and `found`.
  search: {op: when, in: frame, unless: known}
  faces: {op: detect, in: search, model: blazeface, decoder: blazeface, score: 0.5, merge: weighted, clip: false, limit: 1}
  found: {op: align, in: faces, square: true, scale: 1.5, level: [0, 1]}

  squares: {op: coalesce, in: [found, known]}
  fitted: {op: infer_each, in: frame, regions: squares, model: landmarks}
  points: {op: to_points, in: fitted.conv2d_21, values: 3}
  # The model gives points for any picture, and in conv2d_31 the logit that it shows a face. Under 0.5, the face is lost.
  mesh: {expr: "filter_regions(set_fields(points, score=sigmoid(fitted.conv2d_31)), score=0.5)"}

  # A square round the points, in which the eyes' outer corners are level.
  next: {expr: "align(enclose(mesh), square=True, scale=1.5, level=[33, 263])"}
  picture: {op: draw, in: frame, regions: mesh, boxes: false, labels: false}

outputs: [faces, mesh, picture]
