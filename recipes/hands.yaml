# MediaPipe's hands: 21 points on each hand, and which hand it is.
#
# Bring two files from the PyPI package mediapipe 0.10.21, under mediapipe/modules. Their `_lite` forms work too.
#
#   palm_detector     palm_detection/palm_detection_full.tflite
#   hand_landmarker   hand_landmark/hand_landmark_full.tflite
#
# hands(frame) searches each picture anew. track_hands(frame) is for video: it follows the last frame's points, and
# searches only while it has fewer than `limit` hands. Both give a region for each hand, with a depth for each point.
# The label is Left or Right as seen in a mirror, as by a selfie camera; in other pictures the two are swapped.
#
# As in MediaPipe, of two palms whose squares overlap by more than `overlap`, only the weaker is looked at. So hands
# that touch often come out as one. With `overlap: 0.7`, hands(frame) keeps more of them.
skerry: 1

models:
  palm_detector: {input: {color: rgb, fit: letterbox, scale: 1/255, warp: true}}
  hand_landmarker: {input: {color: rgb, scale: 1/255, warp: true}}

functions:
  hands:
    in: [frame]
    params: {score: 0.5, limit: 2, overlap: 0.5}
    steps:
      squares: {op: palm_squares, in: frame, score: score, limit: limit, overlap: overlap}
      marked: {op: hand_points, in: [frame, squares], score: score}
    out: marked

  track_hands:
    in: [frame]
    params: {score: 0.5, limit: 2, overlap: 0.5}
    steps:
      known: {op: previous, in: next, initial: []}
      too_few: {expr: "count(known) < limit"}
      search: {op: when, in: frame, if: too_few}
      found: {op: palm_squares, in: search, score: score, limit: limit, overlap: overlap}
      squares: {op: nms, in: [known, found], iou: overlap, upright: true, agnostic: true, limit: limit}
      marked: {op: hand_points, in: [frame, squares], score: score}
      # The palm and the fingers' first joints, turned so that the knuckles are above the wrist.
      palms: {op: enclose, in: marked, points: [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18],
              level: [0, 5, 9, 9, 13], angle: 90}
      grown: {op: align, in: palms, square: true, scale: 2, shift: [0, -0.1]}
      # So a hand that is followed wins over the same hand found again.
      next: {op: set_fields, in: grown, score: 1}
    out: marked

  palm_squares:
    in: [frame]
    params: {score: 0.5, limit: 2, overlap: 0.5}
    steps:
      palms: {op: detect, in: frame, model: palm_detector, decoder: blazeface, merge: weighted, clip: false,
              score: score, limit: limit}
      # Point 0 is the wrist, and 2 the middle finger's knuckle.
      squares: {op: align, in: palms, level: [0, 2], angle: 90, shift: [0, -0.5], square: true, scale: 2.6}
      weaker: {expr: "nms(set_fields(squares, score=-squares.score), iou=overlap, upright=True)"}
      kept: {expr: "sort_regions(set_fields(weaker, score=-weaker.score))"}
    out: kept

  hand_points:
    in: [frame, squares]
    params: {score: 0.5}
    steps:
      raw: {op: infer_each, in: frame, regions: squares, model: hand_landmarker}
      # The model's depths are 0.4 of their size in pixels.
      points: {expr: "to_points(reshape(raw.Identity, shape=[21, 3]) * [1, 1, 2.5], values=3)"}
      is_right: {expr: "raw.Identity_2 < 0.5"}
      named: {op: set_fields, in: points, score: raw.Identity_1, class: is_right, labels: [Left, Right]}
      present: {op: filter_regions, in: named, score: score}
    out: present
