# Finds objects that would vanish if the whole picture were shrunk to the model's size.
# Bring an Ultralytics detector: yolo export model=yolo11n.pt format=onnx dynamic=True
#
#   skerry run find_small_objects.yaml aerial.jpg --results - --save picture=found.jpg
skerry: 1
inputs: [frame]

models:
  finder: {path: yolo11n.onnx, batch: 4}

steps:
  tiles: {op: tiles, in: frame, size: 640, overlap: 0.2}
  found: {op: detect, in: frame, regions: tiles, model: finder}
  objects: {op: merge_tiles, in: found, tiles: tiles}
  picture: {op: draw, in: frame, regions: objects, labels: false}

outputs: [objects, picture]
