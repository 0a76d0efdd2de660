# Super-resolution: a larger, sharper picture, by a model of RGB or of luma alone.
#
# Bring one model, which takes and gives pixels from 0 to 1:
#
#   luma_upscaler   for super_resolution(frame): ESPCN, such as super_resolution.onnx from PyTorch's ONNX tutorial
#   rgb_upscaler    for super_resolution_rgb(frame): an export of Swin2SR, Real-ESRGAN or their kin
#
# Both give an 8-bit BGR picture that is `scale` times the frame's size. The model runs on overlapping tiles, so the
# frame may have any size. Set `scale` to the model's own factor, and `tile` to its input's size if that is fixed. With
# other values the tiles are resampled, which costs sharpness. The defaults suit that ESPCN, and Real-ESRGAN x4.
skerry: 1

models:
  luma_upscaler: {input: {color: gray, scale: 1/255, interpolation: cubic}}
  rgb_upscaler: {input: {color: rgb, scale: 1/255, interpolation: cubic}}

functions:
  super_resolution:
    in: [frame]
    params: {scale: 3, tile: [224, 224]}
    steps:
      places: {op: tiles, in: frame, size: tile, overlap: 0.1}
      pieces: {expr: "to_image(infer_each(frame, regions=places, model=luma_upscaler))"}
      smooth: {expr: "resize(convert_color(frame, to='bgr'), scale=scale, interpolation='cubic_antialias')"}
      gray: {op: convert_color, in: smooth, to: gray}
      luma: {op: paste, in: gray, pictures: pieces, regions: places, scale: scale}
      # Adding the same to all three channels changes the luma, and leaves the chroma.
      detail: {expr: "subtract(luma, gray, dtype='i16')"}
      sharp: {expr: "add(smooth, merge(detail, detail, detail), dtype='u8')"}
    out: sharp

  super_resolution_rgb:
    in: [frame]
    params: {scale: 4, tile: [256, 256]}
    steps:
      places: {op: tiles, in: frame, size: tile, overlap: 0.1}
      pieces: {expr: "to_image(infer_each(frame, regions=places, model=rgb_upscaler), color='rgb')"}
      large: {expr: "resize(convert_color(frame, to='bgr'), scale=scale, interpolation='nearest')"}
      sharp: {op: paste, in: large, pictures: pieces, regions: places, scale: scale}
    out: sharp
