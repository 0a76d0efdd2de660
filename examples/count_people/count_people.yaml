# Counts who crosses a line and who stays in a zone, on several cameras, and keeps the best picture of each person.
# Bring an Ultralytics detector: yolo export model=yolo11n.pt format=onnx
#
#   skerry run count_people.yaml --sources cameras.yaml --results people.csv --summary totals.csv \
#     --save 'visits=seen/{source}/{id}.jpg' --save 'picture={source}_counted.mp4'
skerry: 1
inputs: [frame, lines, zone]

models:
  finder: {path: yolo11n.onnx}

steps:
  # Weak boxes carry a track through a crowd or out of the picture, and `confirm` counts none that is false.
  found: {op: detect, in: frame, model: finder, classes: [person], score: 0.1}
  people: {op: track, in: found, confirm: true}
  crossed: {op: crossings, in: people, lines: lines, anchor: center}
  visits: {op: events, in: people, zones: {zone: zone}, picture: frame}

  inside: {op: in_zone, in: people, zone: zone}
  paths: {op: trails, in: people, anchor: center}
  boxes: {op: draw, in: frame, regions: people}
  traced: {op: draw_lines, in: boxes, lines: paths}
  picture: {op: draw_counts, in: traced, lines: lines, crossings: crossed, zone: zone, inside: inside}

outputs: [crossed, visits, picture]
