skerry: 1
inputs: [frame]
steps:
  left: {op: crop, in: frame, size: [22, 24]}
  mean: {op: reduce_mean, in: left, backend: opencv}
outputs: [mean]
