# What every_kind.yaml leaves out: code for a device, each form of model and of its options, constants of each kind,
# rates, state, and marks.
skerry: 1
inputs:
  frame: {kind: image, color: gray}
  unused:
models:
  ir: {path: weighted.xml, mode: async, requests: 2, config: {ENABLE_CPU_PINNING: "NO"}, reshape: {x: [2, 4]}}
  apart: {path: external.onnx, engine: openvino, device: CPU, precision: auto}
  lite: {path: relu.tflite}
  means: {path: free_means.onnx, batch: 2, inputs: {image: {color: rgb, size: [4, 6], mean: [1, 2, 3]}}}
steps:
  rows: {op: constant, value: [[1, -2, 3, 4], [5, 6, 7, 9]], dtype: f32}
  row: {op: constant, value: [[1, -2, 3, 4]], dtype: f32}
  long: {op: constant, value: 2, shape: [1, 512], dtype: f32}
  zones: {op: to_regions, in: rows}
  both: {op: record, in: {rows: rows, zones: zones}}
  weighted: {op: infer, in: rows, model: ir}
  tripled: {op: infer, in: long, model: apart}
  positive: {op: infer, in: row, model: lite}
  colours: {op: infer_each, in: frame, regions: zones, model: means}

  blurred: {op: box_filter, in: frame, size: 3, island: first}
  before: {op: previous, in: blurred}
  motion: {op: abs_diff, in: [blurred, before], backend: halide}
  some: {op: every, in: motion, n: 2}
  held: {op: hold, in: some}
  peak: {op: reduce_max, in: blurred}
  slow: {op: latest, in: peak}
outputs: [both, weighted, tripled, positive, colours, held, slow]
