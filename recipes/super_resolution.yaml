# Super-resolution: a larger, sharper picture, by a model of RGB or of luma alone.
#
# Bring one model, which takes and gives pixels from 0 to 1:
#
#   luma_upscaler   for super_resolution(frame): ESPCN, such as super_resolution.onnx from PyTorch's ONNX tutorial
#   rgb_upscaler    for super_resolution_rgb(frame): an export of Swin2SR, Real-ESRGAN or their kin
#
# Both give an 8-bit BGR picture of the size of the model's output. A model with open sizes gets the frame as it is. One
# of a fixed size gets the frame stretched to that, so give it a `crop` of its own size.
skerry: 1

models:
  luma_upscaler: {input: {color: gray, scale: 1/255, interpolation: cubic_antialias}}
  rgb_upscaler: {input: {color: rgb, scale: 1/255, interpolation: cubic_antialias}}

functions:
  super_resolution:
    in: [frame]
    steps:
      luma: {expr: "to_image(infer(frame, model=luma_upscaler))"}
      smooth: {expr: "resize(convert_color(frame, to='bgr'), like=luma, interpolation='cubic_antialias')"}
      # Adding the same to all three channels changes the luma, and leaves the chroma.
      detail: {expr: "subtract(luma, convert_color(smooth, to='gray'), dtype='i16')"}
      sharp: {expr: "add(smooth, merge(detail, detail, detail), dtype='u8')"}
    out: sharp

  super_resolution_rgb:
    in: [frame]
    steps:
      sharp: {expr: "to_image(infer(frame, model=rgb_upscaler), color='rgb')"}
    out: sharp
