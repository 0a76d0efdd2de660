# Counts who crosses a line and who stands in a zone, on several cameras, and keeps one picture of each person.
# Bring an Ultralytics detector: yolo export model=yolo11n.pt format=onnx
#
#   skerry run count_people.yaml --sources cameras.yaml --results people.jsonl --save 'portraits=seen/{source}/{id}.jpg'
skerry: 1
inputs: [frame, lines, zone]

models:
  finder: {path: yolo11n.onnx}

steps:
  found: {op: detect, in: frame, model: finder, classes: [person]}
  tracks: {op: track, in: found}
  # A false detection seldom lasts, and a tiny figure makes a poor picture.
  people: {op: filter_regions, in: tracks, min_age: 0.3, min_size: [12, 24]}
  crossed: {op: crossings, in: tracks, lines: lines}
  inside: {op: in_zone, in: people, zone: zone}
  new: {op: first_seen, in: people}
  portraits: {op: crop_each, in: frame, regions: new}
  boxes: {op: draw, in: frame, regions: people}
  picture: {op: draw_lines, in: boxes, lines: lines}

outputs: [crossed, inside, new, portraits, picture]
