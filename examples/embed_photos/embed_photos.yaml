# Gives each photo a vector of length 1. Line i of the index names the photo of row i.
# Bring an ImageNet network without its classifier, such as timm's resnet18.a1_in1k with num_classes=0, as ONNX.
#
#   skerry run embed_photos.yaml photos/ --save vector=vectors.npy --results index.jsonl --omit vector --resume
skerry: 1
inputs: [photo]

models:
  network: {path: resnet18.onnx, input: {preset: imagenet, size: 224}}

steps:
  features: {op: infer, in: photo, model: network}
  # These two take away the batch axis, so that the file is photos x features.
  rows: {op: split_batch, in: features}
  row: {op: pick, in: rows}
  vector: {op: normalize, in: row}

outputs: [vector]
