# Reads each vehicle's number plate twice a second. Each text's `parent` is the index of its vehicle in `vehicles`.
# Bring an Ultralytics detector, an Ultralytics pose model trained on plates' four corners, and a CTC text network
# with its dictionary, such as PaddleOCR's English recogniser as ONNX.
#
#   skerry run read_plates.yaml road.mp4 --results plates.jsonl --save picture=plates.mp4
skerry: 1
inputs: [frame]

models:
  finder: {path: yolo11n.onnx}
  plate_finder: {path: plate_corners.onnx}
  reader:
    path: text_reader.onnx
    labels: dictionary.txt
    input: {color: bgr, size: [320, 48], scale: 2/255, mean: 1}

steps:
  found: {op: detect, in: frame, model: finder, classes: [car, truck], agnostic: true}
  vehicles: {op: track, in: found}
  due: {op: first_seen, in: vehicles, again: 0.5}
  plates: {op: detect, in: frame, regions: due, model: plate_finder, limit: 1}
  flat: {op: rectify, in: plates, points: [0, 1, 2, 3]}  # clockwise from the top left
  characters: {op: infer_each, in: frame, regions: flat, model: reader}
  read: {op: ctc, in: characters}
  legible: {op: filter_regions, in: read, score: 0.5}  # so that a poor reading does not replace a good one
  known: {op: hold, in: legible, regions: due, tracks: vehicles}
  texts: {op: filter_regions, in: known}  # leaves out the vehicles that have no text yet
  picture: {op: draw, in: frame, regions: [vehicles, texts]}

outputs: [vehicles, texts, picture]
