# YuNet's faces, and FSA-Net's three angles for each. docs/performance.md says where the models are from.
skerry: 1
inputs: [frame]

models:
  yunet: {path: yunet_s_640_640.onnx, input: {color: bgr, fit: letterbox, anchor: top_left}}
  fsanet: {path: fsanet-1x1-iter-688590.onnx, input: {color: bgr, mean: 127.5, std: 128}}

steps:
  faces: {op: detect, in: frame, model: yunet, decoder: yunet, score: 0.6, iou: 0.45}
  angles: {op: infer_each, in: frame, regions: faces, model: fsanet}

outputs: [faces, angles]
