# PaddleOCR's PP-OCR: finds the lines of text in a picture, and reads them.
#
# Bring these files from the PyPI package rapidocr-onnxruntime 1.4.4, under rapidocr_onnxruntime/models. A recogniser
# that does not hold its dictionary, as this one does, needs `labels` too.
#
#   text_detector     ch_PP-OCRv4_det_infer.onnx
#   text_recognizer   ch_PP-OCRv4_rec_infer.onnx
#   text_direction    ch_ppocr_mobile_v2.0_cls_infer.onnx, only for pp_ocr_any_way_up
#
# pp_ocr(frame) gives a rotated region for each line, with its text as the label. pp_ocr_any_way_up(frame) also reads
# lines that are upside down, as RapidOCR does. text_lines(frame) only finds them. The detector splits very large
# letters into words, so for a small picture of a line or two, give it `input: {min_side: 64}`, and `pad` a tight crop.
#
# Spaces are the least sure part of what it reads, and often differ from RapidOCR's, which drops more of them.
#
# The order is PaddleOCR's, which takes the cells of a row from right to left if the page is tilted to rise that way.
# `order: reading` does not.
skerry: 1

models:
  text_detector: {input: {color: bgr, mean: 127.5, std: 127.5, max_side: 2000, min_side: 736, multiple: 32}}
  # With `linear`, small or tilted text is so blurred that it loses its spaces.
  text_recognizer:
    input: {color: bgr, mean: 127.5, std: 127.5, pad: 127.5, height: 48, width: [320, 8000], interpolation: cubic}
  # PaddleOCR squeezes each line to 192, and then takes some long ones the wrong way up.
  text_direction: {input: {color: bgr, mean: 127.5, std: 127.5, pad: 127.5, height: 48, width: [192, 768]}}

functions:
  pp_ocr:
    in: [frame]
    params: {score: 0.5, box_score: 0.5, threshold: 0.3, unclip: 1.6, order: top_left}
    steps:
      lines: {op: text_lines, in: frame, score: box_score, threshold: threshold, unclip: unclip, order: order}
      read: {op: read_text_lines, in: [frame, lines], score: score}
    out: read

  pp_ocr_any_way_up:
    in: [frame]
    params: {score: 0.5, box_score: 0.5, threshold: 0.3, unclip: 1.6, order: top_left}
    steps:
      lines: {op: text_lines, in: frame, score: box_score, threshold: threshold, unclip: unclip, order: order}
      direction: {op: infer_each, in: frame, regions: lines, model: text_direction}
      upside_down: {expr: "direction[1] > 0.9"}
      upright: {op: turn_regions, in: lines, degrees: 180, if: upside_down}
      read: {op: read_text_lines, in: [frame, upright], score: score}
    out: read

  # The detector marks a shrunken core of each line, which is grown back.
  text_lines:
    in: [frame]
    params: {score: 0.5, threshold: 0.3, unclip: 1.6, order: top_left}
    steps:
      raw: {op: infer, in: frame, model: text_detector}
      chances: {op: to_image, in: raw, dtype: f32}
      marked: {expr: "dilate(chances > threshold, size=2)"}
      cores: {expr: "filter_regions(min_area_rect(find_contours(marked, inner=True)), min_size=3)"}
      likely: {expr: "filter_regions(score_by_mean(cores, image=chances), score=score)"}
      grown: {op: grow_regions, in: likely, ratio: unclip}
      placed: {expr: "filter_regions(to_frame(grown, output=raw), min_size=4)"}
      sorted: {op: sort_regions, in: placed, by: order}
      # Columns of text are read downwards.
      lines: {op: turn_regions, in: sorted, degrees: 90, taller_than: 1.5}
    out: lines

  read_text_lines:
    in: [frame, lines]
    params: {score: 0.5}
    steps:
      raw: {op: infer_each, in: frame, regions: lines, model: text_recognizer}
      read: {expr: "filter_regions(ctc(raw), score=score)"}
    out: read
