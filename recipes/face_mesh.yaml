# MediaPipe's face mesh: 468 points on each face, or 478 with the irises.
#
# Bring the detector and one of the meshes from the PyPI package mediapipe 0.10.21, under mediapipe/modules:
#
#   blazeface         face_detection/face_detection_short_range.tflite
#   face_landmarker   face_landmark/face_landmark.tflite
#   attention_mesh    face_landmark/face_landmark_with_attention.tflite
#
# face_mesh(frame) searches each picture anew. track_face_mesh(frame) is for video: it follows the last frame's points,
# and searches only while it has fewer than `limit` faces. refined_face_mesh(frame) is face_mesh with attention_mesh,
# which refines the lips and eyes and adds five points for each iris. All give a region for each face, with a depth for
# each point.
#
# The detector is for faces that fill a good part of the picture. On smaller ones, what it finds hangs on single levels
# of the pixels, and so on how a video's YUV becomes RGB. track_face_mesh is much steadier there.
skerry: 1

models:
  blazeface: {input: {color: rgb, fit: letterbox, scale: 2/255, mean: 1, warp: true}}
  face_landmarker: {input: {color: rgb, scale: 1/255, warp: true}}
  attention_mesh: {input: {color: rgb, scale: 1/255, warp: true}}

functions:
  face_mesh:
    in: [frame]
    params: {score: 0.5, limit: 10}
    steps:
      squares: {op: face_squares, in: frame, score: score, limit: limit}
      marked: {op: face_points, in: [frame, squares], score: score}
    out: marked

  track_face_mesh:
    in: [frame]
    params: {score: 0.5, limit: 1}
    steps:
      known: {op: previous, in: next, initial: []}
      too_few: {expr: "count(known) < limit"}
      search: {op: when, in: frame, if: too_few}
      found: {op: face_squares, in: search, score: score, limit: limit}
      squares: {op: nms, in: [known, found], upright: true, limit: limit}
      marked: {op: face_points, in: [frame, squares], score: score}
      # Points 33 and 263 are the eyes' outer corners. With a score of 1, a face that is followed wins over the same
      # face found again.
      next: {expr: "set_fields(align(enclose(marked), level=[33, 263], square=True, scale=1.5), score=1)"}
    out: marked

  refined_face_mesh:
    in: [frame]
    params: {score: 0.5, limit: 10}
    steps:
      squares: {op: face_squares, in: frame, score: score, limit: limit}
      raw: {op: infer_each, in: frame, regions: squares, model: attention_mesh}
      mesh: {expr: "reshape(raw.output_mesh_identity, shape=[468, 3])"}
      parts:
        expr: "reshape(concat(raw.output_lips, raw.output_left_eye, raw.output_right_eye, axis=-1), shape=[-1, 2])"
      # The point of the mesh that each of those replaces. An eye's first 16 are its outline.
      lips:
        op: constant
        dtype: i32
        value: [61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291, 185, 40, 39, 37, 0, 267, 269, 270, 409,
                78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308, 191, 80, 81, 82, 13, 312, 311, 310, 415,
                76, 77, 90, 180, 85, 16, 315, 404, 320, 307, 306, 184, 74, 73, 72, 11, 302, 303, 304, 408,
                62, 96, 89, 179, 86, 15, 316, 403, 319, 325, 292, 183, 42, 41, 38, 12, 268, 271, 272, 407]
      eyes:
        op: constant
        dtype: i32
        value:
          - [33, 7, 163, 144, 145, 153, 154, 155, 133, 246, 161, 160, 159, 158, 157, 173,
             130, 25, 110, 24, 23, 22, 26, 112, 243, 247, 30, 29, 27, 28, 56, 190,
             226, 31, 228, 229, 230, 231, 232, 233, 244, 113, 225, 224, 223, 222, 221, 189,
             35, 124, 46, 53, 52, 65, 143, 111, 117, 118, 119, 120, 121, 128, 245,
             156, 70, 63, 105, 66, 107, 55, 193]
          - [263, 249, 390, 373, 374, 380, 381, 382, 362, 466, 388, 387, 386, 385, 384, 398,
             359, 255, 339, 254, 253, 252, 256, 341, 463, 467, 260, 259, 257, 258, 286, 414,
             446, 261, 448, 449, 450, 451, 452, 453, 464, 342, 445, 444, 443, 442, 441, 413,
             265, 353, 276, 283, 282, 295, 372, 340, 346, 347, 348, 349, 350, 357, 465,
             383, 300, 293, 334, 296, 336, 285, 417]
      replaces: {expr: "where(arange(468)[:, None] == concat(lips, eyes[0], eyes[1], axis=0), 1, 0)"}
      places: {expr: "where(reduce_max(replaces, axis=1)[:, None] > 0, parts[argmax(replaces, axis=1)], mesh[:, :2])"}
      irises: {expr: "reshape(concat(raw.output_left_iris, raw.output_right_iris, axis=-1), shape=[10, 2])"}
      # An iris is as deep as its eye's outline.
      iris_depths: {expr: "reduce_mean(mesh[:, 2][eyes[:, :16]], axis=1)[arange(10) // 5]"}
      depths: {expr: "concat(mesh[:, 2], iris_depths, axis=0)"}
      points: {expr: "to_points(concat(concat(places, irises, axis=0), depths[:, None], axis=1), values=3)"}
      present: {expr: "filter_regions(set_fields(points, score=sigmoid(raw.conv_faceflag)), score=score)"}
    out: present

  face_squares:
    in: [frame]
    params: {score: 0.5, limit: 10}
    steps:
      faces: {op: detect, in: frame, model: blazeface, decoder: blazeface, merge: weighted, clip: false,
              score: score, limit: limit}
      # Points 0 and 1 are the eyes.
      squares: {op: align, in: faces, level: [0, 1], square: true, scale: 1.5}
    out: squares

  face_points:
    in: [frame, squares]
    params: {score: 0.5}
    steps:
      raw: {op: infer_each, in: frame, regions: squares, model: face_landmarker}
      points: {op: to_points, in: raw.conv2d_21, values: 3}
      present: {expr: "filter_regions(set_fields(points, score=sigmoid(raw.conv2d_31)), score=score)"}
    out: present
