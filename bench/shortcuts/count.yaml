# The benchmark sets the model and the line.
skerry: 1
inputs: [frame]
models:
  finder: {path: detector.xml, input: {color: bgr}}
steps:
  found: {op: detect, in: frame, model: finder, decoder: ssd, score: 0.1}
  tracks: {op: track, in: found, confirm: true}
  crossed: {op: crossings, in: tracks, lines: [0, 0, 0, 1], anchor: center}
outputs: [found, crossed]
