# MediaPipe's pose (BlazePose): 33 points on a person whose face is in view.
#
# Bring two files from the PyPI package mediapipe 0.10.21, under mediapipe/modules:
#
#   pose_detector     pose_detection/pose_detection.tflite
#   pose_landmarker   pose_landmark/pose_landmark_full.tflite
#
# pose(frame) searches each picture anew. track_pose(frame) is for video: it follows one person's points, and searches
# only while it has lost them. Both give a region for each person. A point has a depth, and its visibility as its score.
# The region is the large square that the model saw; for a box round what is visible, use enclose(bodies, score=0.5).
# track_pose smooths the square that it follows, for a video of `rate` frames a second. The points are not smoothed.
skerry: 1

models:
  pose_detector: {input: {color: rgb, fit: letterbox, scale: 2/255, mean: 1, warp: true}}
  pose_landmarker: {input: {color: rgb, scale: 1/255, warp: true}}

functions:
  pose:
    in: [frame]
    params: {score: 0.5, limit: 1}
    steps:
      squares: {op: body_squares, in: frame, score: score, limit: limit}
      marked: {op: body_points, in: [frame, squares], score: score}
    out: marked.bodies

  track_pose:
    in: [frame]
    params: {score: 0.5, rate: 30}
    steps:
      known: {op: previous, in: next}
      search: {op: when, in: frame, unless: known}
      found: {op: body_squares, in: search, score: score}
      squares: {op: coalesce, in: [found, known]}
      marked: {op: body_points, in: [frame, squares], score: score}
      circle: {expr: "around(pick(marked.guides), point=0, through=1)"}
      steady: {expr: "one_euro_filter(pick(marked.guides).points, circle.width, rate=rate)"}
      next: {expr: "square_round_body(set_fields(marked.guides, points=steady))"}
    out: marked.bodies

  body_squares:
    in: [frame]
    params: {score: 0.5, limit: 1}
    steps:
      faces: {op: detect, in: frame, model: pose_detector, decoder: blazeface, merge: weighted, clip: false,
              score: score, limit: limit}
      squares: {op: square_round_body, in: faces}
    out: squares

  # Point 0 is between the hips, and 1 is above the head, on the circle round the body.
  square_round_body:
    in: [guides]
    steps:
      squares: {expr: "around(align(guides, level=[0, 1], angle=90), point=0, through=1, scale=1.25)"}
    out: squares

  # Casiez's One Euro filter: a low-pass filter whose cutoff rises with the speed, in sizes a second.
  one_euro_filter:
    in: [value, size]
    params: {rate: 30}
    steps:
      last: {op: previous, in: value}
      last_speed: {op: previous, in: speed}
      last_smooth: {op: previous, in: smooth}
      change: {expr: "(value - last) * rate / size - last_speed"}
      speed: {expr: "coalesce(last_speed + change / (1 + rate / 6.2832), value * 0)"}
      cutoff: {expr: "0.01 + 10 * abs(speed)"}
      smooth: {expr: "coalesce(last_smooth + (value - last_smooth) / (1 + rate / 6.2832 / cutoff), value)"}
    out: smooth

  body_points:
    in: [frame, squares]
    params: {score: 0.5}
    steps:
      raw: {op: infer_each, in: frame, regions: squares, model: pose_landmarker}
      # x, y, depth, and the logits of being visible and of being in the picture.
      rows: {expr: "reshape(raw.Identity, shape=[39, 5])"}
      places: {expr: "heatmap_centroids(rows[:, :2] / 4, raw.Identity_3) * 4"}
      points: {expr: "to_points(concat(places, rows[:, 2:3], axis=1), values=3)"}
      scored: {expr: "set_fields(points, score=raw.Identity_1, point_scores=sigmoid(rows[:, 3]))"}
      present: {op: filter_regions, in: scored, score: score}
      bodies:
        op: keep_points
        in: present
        points: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
                 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32]
      # Points 33 and 34 are the detector's two.
      guides: {op: keep_points, in: present, points: [33, 34]}
    out: {bodies: bodies, guides: guides}

  # Moves each of 39 places to the centroid of the 7x7 cells round it in its heat map, if one of them is sure.
  # The heat maps are 64x64x39 logits.
  heatmap_centroids:
    in: [places, logits]
    steps:
      cells: {expr: "floor(places)[:, None, :] + (grid(size=[7, 7], strides=[1])[:, :2] - 3)"}
      inside: {expr: "(reduce_min(cells, axis=2) >= 0) & (reduce_max(cells, axis=2) < 64)"}
      at: {expr: "cast(where(inside[..., None], cells, 0), dtype='i32')"}
      weights: {expr: "where(inside, sigmoid(logits[at[..., 1], at[..., 0], arange(39)[:, None]]), 0)"}
      centroids: {expr: "reduce_sum(cells * weights[..., None], axis=1) / reduce_sum(weights, axis=1)[:, None]"}
      # Cell 24 is the place's own.
      sure: {expr: "inside[:, 24] & (reduce_max(weights, axis=1) >= 0.5)"}
      moved: {expr: "where(sure[:, None], centroids, places)"}
    out: moved
