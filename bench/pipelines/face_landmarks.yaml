# Intel's face detector, and five landmarks on each face. docs/performance.md says where the models are from.
skerry: 1
inputs: [frame]

models:
  adas: {path: face-detection-adas-0001.xml, input: {color: bgr}}
  landmarks: {path: landmarks-regression-retail-0009.xml, input: {color: bgr}}

steps:
  boxes: {op: detect, in: frame, model: adas, decoder: ssd, score: 0.3}
  fractions: {op: infer_each, in: frame, regions: boxes, model: landmarks}
  faces: {op: to_points, in: fractions, units: fraction}

outputs: [faces]
