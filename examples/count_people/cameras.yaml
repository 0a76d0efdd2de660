# Each camera has its own lines and zone, in its own pixels. A `url` may be a file, an RTSP address or /dev/video0.
sources:
  door:
    url: door.mp4
    constants:
      lines: [[160, 240, 160, 0]]  # drawn upwards, so that walking to the right is direction 1
      zone: [200, 0, 320, 240]
  yard:
    url: yard.mp4
    constants:
      lines: [[100, 240, 100, 0], [220, 240, 220, 0]]
      zone: [[0, 240], [0, 100], [120, 240]]
