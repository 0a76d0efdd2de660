# The benchmark sets the model.
skerry: 1
inputs: [frame]
models:
  finder: {path: detector.xml, input: {color: bgr}}
steps:
  found: {op: detect, in: frame, model: finder, decoder: ssd, score: 0.3}
  people: {op: track, in: found, confirm: true}
  crossed: {op: crossings, in: people, lines: [620, 432, 620, 0]}
  visits: {op: events, in: people}
  paths: {op: trails, in: people}
  boxes: {op: draw, in: frame, regions: people}
  traced: {op: draw_lines, in: boxes, lines: paths}
  picture: {op: draw_counts, in: traced, lines: [620, 432, 620, 0], crossings: crossed}
outputs: [found, crossed, visits, picture]
