# Every image op of 0.1, with its keys. image_ops.jsonl has a checksum of each output, and cpp/image_ops.cpp builds the
# same steps.
skerry: 1
inputs:
  frame: {kind: image, color: i420, dtype: u8, size: [32, 24], matrix: bt601, range: limited}
steps:
  bgr: {op: convert_color, in: frame, to: bgr}
  gray: {op: convert_color, in: bgr, to: gray, from: rgb}
  real: {op: cast, in: gray, dtype: f32, scale: 1/64, offset: 0.5}
  mirror: {op: flip, in: gray, direction: both}
  other: {op: cast, in: mirror, dtype: f32, scale: 1/32}
  bright: {op: compare, in: [gray, 150], relation: gt}
  table: {op: constant, value: 7, shape: [256], dtype: u8}

  add: {op: add, in: [bgr, [1, 20, 30]], dtype: i16}
  subtract: {op: subtract, in: [gray, mirror], dtype: i16}
  multiply: {op: multiply, in: [gray, mirror], scale: 0.25, dtype: u16}
  divide: {op: divide, in: [gray, mirror], scale: 8, dtype: f32}
  abs_diff: {op: abs_diff, in: [gray, mirror]}
  abs: {op: abs, in: subtract}
  min: {op: min, in: [gray, mirror]}
  max: {op: max, in: [gray, 0x40]}
  add_weighted: {op: add_weighted, in: [gray, mirror], alpha: 0.5, beta: 0.25, gamma: 3, dtype: f32}
  blend: {op: blend, in: [gray, mirror, 0.25]}
  sqrt: {op: sqrt, in: real}
  exp: {op: exp, in: real}
  magnitude: {op: magnitude, in: [real, other]}
  phase: {op: phase, in: [real, other], degrees: true}
  cos: {op: cos, in: phase, degrees: true}
  sin: {op: sin, in: real, degrees: no}
  polar: {op: cart_to_polar, in: [real, other], degrees: yes}
  cartesian: {op: polar_to_cart, in: [polar.magnitude, polar.angle], degrees: on}
  bitwise_and: {op: bitwise_and, in: [gray, mirror]}
  bitwise_or: {op: bitwise_or, in: [gray, mirror]}
  bitwise_xor: {op: bitwise_xor, in: [gray, mirror]}
  bitwise_not: {op: bitwise_not, in: gray}
  select: {op: select, in: [bright, mirror, gray]}
  mask: {op: mask, in: [bgr, bright]}
  threshold: {op: threshold, in: gray, value: 90, max: 200, type: binary_inv}
  parted: {op: threshold, in: gray, otsu: true}
  otsu: {op: otsu, in: gray}
  at_level: {op: threshold, in: [gray, otsu], type: to_zero}
  in_range: {op: in_range, in: bgr, low: [0, 30, 40], high: [120, 90, 100]}
  lut: {op: lut, in: [gray, table]}
  split: {op: split, in: bgr}
  green: {op: field, in: split, name: "1"}
  red: {op: extract_channel, in: bgr, channel: 2}
  merge: {op: merge, in: [red, green, gray], color: rgb}

  gaussian_blur: {op: gaussian_blur, in: bgr, size: [5, 3], sigma: 2, sigma_y: 1, border: replicate}
  box_filter: {op: box_filter, in: gray, size: 3, normalize: false, dtype: i32, border: constant}
  median_blur: {op: median_blur, in: gray, size: 5}
  sobel: {op: sobel, in: gray, dx: 1, dy: 0, size: 5, dtype: i16, scale: 2, delta: 1, border: reflect}
  scharr: {op: scharr, in: gray, dx: 0, dy: 1, dtype: f32, scale: 0.5, delta: 2, border: replicate}
  laplacian: {op: laplacian, in: gray, size: 3, dtype: i16, scale: 2, delta: 9, border: constant}
  filter2d: {op: filter2d, in: gray, kernel: [[1, 2, 0], [0, -1, 1]], dtype: f32, delta: 4, border: constant}
  sep_filter2d: {op: sep_filter2d, in: gray, kernel_x: [1, 2, 1], kernel_y: [-1, 0, 2], dtype: i16, delta: 4, border: reflect}
  erode: {op: erode, in: gray, size: [3, 5], shape: cross, iterations: 2, border: replicate}
  dilate: {op: dilate, in: gray, size: 5, shape: ellipse, iterations: 1, border: constant}
  morphology_ex: {op: morphology_ex, in: gray, operation: gradient, size: 3, shape: rect, iterations: 2, border: reflect}

  resize: {op: resize, in: bgr, size: [20, 10], interpolation: cubic}
  half: {op: resize, in: gray, scale: 0.5, interpolation: area}
  crop: {op: crop, in: bgr, x: 3, y: 5, size: [10, 6]}
  transpose: {op: transpose, in: gray}
  rotate: {op: rotate, in: gray, degrees: 90}
  pad: {op: pad, in: bgr, top: 1, bottom: 2, left: 3, right: 4, border: constant, value: [9, 99, 199]}
  concat: {op: concat, in: [gray, mirror], axis: 0}
  warp_affine: {op: warp_affine, in: gray, matrix: [[1, 0, 4], [0, 1, -2]], size: [30, 20], interpolation: nearest, border: constant, value: 77, inverse: true}
  warp_perspective: {op: warp_perspective, in: gray, matrix: [[0.5, 0, 4], [0, 1, 2], [0, 0, 1]], size: 16, interpolation: linear, border: wrap, value: 0, inverse: false}
  remap: {op: remap, in: gray, x: real, y: other, interpolation: linear, border: replicate, value: 1}
  boxed: {op: to_tensor, in: bgr, size: 8, color: rgb, fit: letterbox, anchor: top_left, pad: 114, interpolation: area, scale: 1/255, mean: [0.1, 0.2, 0.3], std: 0.5, layout: nhwc, dtype: f32}
  centred: {op: to_tensor, in: bgr, size: [6, 4], preset: imagenet, fit: center_crop, keep: 0.5}

  reduce_sum: {op: reduce_sum, in: bgr}
  reduce_mean: {op: reduce_mean, in: bgr}
  reduce_min: {op: reduce_min, in: bgr}
  reduce_max: {op: reduce_max, in: bgr}
  reduce_norm: {op: reduce_norm, in: gray, norm: l1}
  count_non_zero: {op: count_non_zero, in: bright}
  histogram: {op: histogram, in: gray, bins: 8, low: 16, high: 240}
  normalize: {op: normalize, in: gray, norm: min_max, alpha: 1, beta: 5, dtype: f32}
  equalize_hist: {op: equalize_hist, in: gray}

  canny: {op: canny, in: gray, low: 400, high: 900, size: 5, l2: true}
  bilateral_filter: {op: bilateral_filter, in: gray, size: 5, sigma_color: 30, sigma_space: 3}
  integral: {op: integral, in: gray, dtype: f64}
  pyr_down: {op: pyr_down, in: gray}
  pyr_up: {op: pyr_up, in: gray}
  connected_components: {op: connected_components, in: bright, connectivity: 4}
  corners: {op: good_features_to_track, in: gray, limit: 1, quality: 0.1, distance: 3, size: 5, harris: true}
  optical_flow: {op: optical_flow, in: gray, points: corners, size: 9, levels: 1}
  subtract_background: {op: subtract_background, in: gray, method: mog2, history: 10, threshold: 20, shadows: off}

  previous: {op: previous, in: gray}
  every: {op: every, in: gray, n: 2}
  hold: {op: hold, in: every}
  identity: {op: identity, in: gray}
  record: {op: record, in: {low: reduce_min, high: reduce_max}}
outputs: [
  bgr, gray, real, mirror, bright, add, subtract, multiply, divide, abs_diff, abs, min, max, add_weighted, blend, sqrt,
  exp, magnitude, phase, cos, sin, polar, cartesian, bitwise_and, bitwise_or, bitwise_xor, bitwise_not, select, mask,
  threshold, parted, otsu, at_level, in_range, lut, split, merge, gaussian_blur, box_filter, median_blur, sobel, scharr,
  laplacian, filter2d, sep_filter2d, erode, dilate, morphology_ex, resize, half, crop, transpose, rotate, pad, concat,
  warp_affine, warp_perspective, remap, boxed, centred, reduce_sum, reduce_mean, reduce_min, reduce_max, reduce_norm,
  count_non_zero, histogram, normalize, equalize_hist, canny, bilateral_filter, integral, pyr_down, pyr_up,
  connected_components, corners, optical_flow, subtract_background, previous, every, hold, identity, record]
