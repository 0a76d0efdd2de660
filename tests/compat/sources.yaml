sources:
  door:
    url: inputs/clip.y4m
    constants: {zone: [0, 0, 16, 24]}
  yard: {url: inputs/photos/2.png, constants: {zone: [16, 0, 32, 24]}}
