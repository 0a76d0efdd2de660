# A step for each thing that a stored plan relies on: every kind of kernel argument and table, and the lowered forms of
# inference. The models are those of tests/engines/make_models.py.
skerry: 1
inputs: [frame]
models:
  finder: {path: boxes.onnx, input: {color: rgb, fit: letterbox}, labels: [cat, dog]}
  means: {path: means.onnx, input: {color: bgr, scale: 1/255}, labels: [blue, green, red]}
  copier: {path: identity.onnx, input: {color: gray, interpolation: linear_antialias}}
steps:
  bgr: {op: convert_color, in: frame, to: bgr}
  gray: {op: convert_color, in: bgr, to: gray}
  blurred: {op: gaussian_blur, in: gray, size: 5}
  slope: {op: sobel, in: blurred, dx: 1, dtype: i16}
  mean: {op: reduce_mean, in: slope}
  peak: {op: reduce_max, in: slope}
  median: {op: median_blur, in: gray, size: 3}
  mixed: {op: add_weighted, in: [gray, median], alpha: 0.5, beta: 0.25}
  tinted: {op: add, in: [bgr, [1, 20, 30]]}
  small: {op: resize, in: gray, size: [21, 13]}
  turned: {op: warp_affine, in: gray, matrix: [[0.9, 0.3, -2], [-0.3, 1.1, 2]]}
  tilted: {op: warp_perspective, in: gray, matrix: [[0.9, 0.3, -2], [-0.2, 1.1, 2], [0.002, -0.001, 1]]}
  pictures: {op: record, in: {slope: slope, mixed: mixed, tinted: tinted, small: small, turned: turned, tilted: tilted}}

  found: {op: detect, in: frame, model: finder, decoder: boxes}
  grown: {op: align, in: found, scale: 1.2, square: true}
  raw: {op: infer_each, in: frame, regions: grown, model: means}
  marks: {op: to_points, in: raw, values: 3, units: fraction}
  best: {op: classify, in: frame, regions: grown, model: means, top: 3}
  copy: {op: infer, in: frame, model: copier}
  mask: {op: to_mask, in: copy}
outputs: [pictures, mean, peak, found, raw, marks, best, mask]
