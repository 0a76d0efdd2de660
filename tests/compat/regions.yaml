# The models' keys, the ops on regions, and the ops of cpp/plugin.cpp. regions.jsonl has its results on sources.yaml, and
# cpp/region_ops.cpp builds the same steps.
skerry: 1
inputs:
  frame:
  zone: {kind: tensor, dtype: f32, shape: [4]}
models:
  finder:
    path: inputs/finder.onnx
    input: &colours {color: bgr, scale: 1/255}
    labels: [cat, dog]
    engine: openvino
    device: CPU
    precision: f32
    mode: sync
    name: pets
  means:
    path: inputs/means.onnx
    input: {<<: *colours, fit: stretch}
    inputs: {image: {interpolation: linear}}
    labels: inputs/colours.txt
    config: {ENABLE_CPU_PINNING: "NO"}
    mode: async
    requests: 2
    batch: 2
  copy: {path: inputs/copy.onnx, input: {color: gray, scale: 1/255}, labels: [a, b, c], reshape: {image: [1, 1, 4, 6]}}
  pair: {path: inputs/pair.onnx}
steps:
  bgr: {op: convert_color, in: frame, to: bgr}
  gray: {op: convert_color, in: bgr, to: gray, backend: opencv}
  bright: {op: threshold, in: gray, value: 180, island: spot}

  found: {op: detect, in: bgr, model: finder, decoder: boxes, score: 0.5, iou: 0.4, merge: weighted, agnostic: true, limit: 5}
  dogs: {op: detect, in: bgr, model: finder, decoder: boxes, classes: [dog], every: 2}
  own: {op: detect, in: bgr, model: finder, decoder: first_row}
  tiles: {op: tiles, in: bgr, size: [20, 24], overlap: 0.25, whole: true}
  in_tiles: {op: detect, in: bgr, model: finder, decoder: boxes, regions: tiles, classes: [1]}
  merged: {op: merge_tiles, in: in_tiles, tiles: tiles, overlap: 0.3}
  colour: {op: classify, in: bgr, model: means, regions: found, softmax: true, top: 2, output: means}
  each: {op: infer_each, in: bgr, model: means, regions: found}
  part: {op: infer, in: bgr, model: means, roi: [0, 0, 16, 12]}
  joined: {op: join_batch, in: each}
  rows: {op: split_batch, in: joined}
  paired: {op: infer, model: pair, in: {b: [[1, 2]], a: [[10, 30]]}}
  marks: {op: to_points, in: each, values: 3, units: fraction, third: score}
  copied: {op: infer, in: bgr, model: copy}
  matte: {op: to_mask, in: copied, channel: 0, layout: nchw}
  matte_mean: {op: reduce_mean, in: matte}
  text: {op: ctc, in: copied, blank: last, softmax: true}

  contours: {op: find_contours, in: bright, inner: true, min_area: 9}
  blobs: {op: find_components, in: bright, connectivity: 4, min_area: 9}
  fixed: {op: to_regions, in: zone}
  second: {op: pick, in: found, index: 1}
  aligned: {op: align, in: contours, scale: 1.5, square: true, level: [0, 2]}
  around: {op: around, in: contours, point: 1, scale: 0.5}
  rectified: {op: rectify, in: contours, points: [0, 3, 2, 1]}
  fitted: {op: align_to_template, in: contours, points: [[2, 2], [2, 8], [8, 8], [8, 2]], size: 10}
  cats: {op: filter_regions, in: found, classes: [cat], score: 0.7, min_size: 4, max_size: [20, 20]}
  inside: {op: in_zone, in: found, zone: zone, anchor: center}
  crops: {op: crop_each, in: bgr, regions: contours}
  crop_means: {op: reduce_mean, in: crops}
  sampled: {op: to_tensor, in: bgr, region: second, size: 2, color: gray}

  tracks: {op: track, in: found, lifetime: 2, hold: 0.5}
  old: {op: filter_regions, in: tracks, min_age: 0.25}
  new: {op: first_seen, in: tracks}
  walker: {op: track, in: contours}
  crossed: {op: crossings, in: walker, lines: [[12, 24, 12, 0]], anchor: center, margin: 0.01}
  # These two are the plugin's, whatever later releases call so.
  count: {op: count, in: found, step: 10}
  window: {op: window, in: gray, left: 4}
  window_mean: {op: reduce_mean, in: window}

  drawn: {op: draw, in: bgr, regions: [found, matte], text: colour, boxes: true, labels: false, links: [[0, 1]], color: [255, 0, 0], thickness: 1}
  lined: {op: draw_lines, in: drawn, lines: contours, closed: true, color: [0, 255, 0], thickness: 2}
  blurred: {op: blur_regions, in: lined, regions: [found], detail: 2}
  picture: {op: pixelate_regions, in: blurred, regions: contours, detail: 1}
outputs: [
  found, dogs, own, merged, colour, each, part, joined, rows, paired, marks, matte_mean, text, blobs, fixed, second,
  aligned, around, rectified, fitted, cats, inside, crop_means, sampled, old, new, crossed, count, window_mean, picture]
