# skerry run --plugin build/lib/libexposure.so examples/plain_op/exposure.yaml VIDEO --results -
skerry: 1
inputs: [frame]
steps:
  gray: {op: convert_color, in: frame, to: gray}
  light: {op: exposure, in: gray, rate: 0.05}
outputs: [light]
