// The built-in decoders of `detect`. Each has a row here, with the rule that picks its outputs by their shapes, and a
// kernel in backends/native/decoders/.
#include <algorithm>

#include "ops/anchors.hpp"
#include "ops/decoder.hpp"

namespace skerry {
namespace {

OutputChoice choose_blazeface(const OutputShapes& shapes) {
  const std::optional<std::size_t> logits = shapes.find({any_size, 1});
  if (!logits || shapes.outputs.size() != 2) return {};
  const std::size_t boxes = 1 - *logits;
  const std::int64_t anchors = shapes.rows(*logits);
  if (!shapes.fits(boxes, {anchors, any_size})) return {};
  const std::int64_t values = shapes.columns(boxes);
  if (values != any_size && (values < 4 || values % 2 != 0)) return {};
  if (anchors != any_size && shapes.input.known() && blazeface_layers(anchors, shapes.input).empty()) return {};
  return {boxes, *logits};
}

/// Boxes of Nx4, scores of N and classes of N, if the outputs of these names have those shapes.
OutputChoice choose_named(const OutputShapes& shapes, const std::array<std::string_view, 3>& names) {
  const auto boxes = shapes.named(names[0]);
  const auto scores = shapes.named(names[1]);
  const auto classes = shapes.named(names[2]);
  if (!boxes || !scores || !classes || !shapes.fits(*boxes, {any_size, 4})) return {};
  const Shape each{shapes.rows(*boxes)};
  if (!shapes.fits(*scores, each) || !shapes.fits(*classes, each)) return {};
  return {*boxes, *scores, *classes};
}

OutputChoice choose_boxes(const OutputShapes& shapes) {
  const std::int64_t extras = shapes.extras.length;
  if (OutputChoice apart = choose_named(shapes, {"boxes", "scores", "labels"}); extras == 0 && !apart.empty())
    return apart;
  const std::optional<std::size_t> rows = shapes.find({any_size, extras == any_size ? any_size : 6 + extras});
  return rows ? OutputChoice{*rows} : OutputChoice{};
}

OutputChoice choose_detr_sigmoid(const OutputShapes& shapes) {
  if (shapes.outputs.size() < 2) return {};
  // Four logits make both outputs the same shape, so names count first, and then the usual order.
  const bool boxes_second = shapes.fits(1, {any_size, 4}) && shapes.named("logits") != 1 && shapes.named("dets") != 0;
  const std::size_t boxes = shapes.named("pred_boxes").value_or(boxes_second ? 1 : 0);
  const std::size_t logits = shapes.named("logits").value_or(shapes.named("pred_logits").value_or(boxes == 0 ? 1 : 0));
  if (logits == boxes || !shapes.fits(boxes, {any_size, 4}) || !shapes.fits(logits, {shapes.rows(boxes), any_size}))
    return {};
  return shapes.columns(logits) == 0 ? OutputChoice{} : OutputChoice{logits, boxes};
}

OutputChoice choose_detr(const OutputShapes& shapes) {
  const OutputChoice choice = choose_detr_sigmoid(shapes);
  return !choice.empty() && shapes.columns(choice[0]) == 1 ? OutputChoice{} : choice;
}

OutputChoice choose_rtdetr(const OutputShapes& shapes) {
  if (shapes.outputs.size() != 1 || !shapes.fits(0, {any_size, any_size})) return {};
  return shapes.columns(0) == any_size || shapes.columns(0) >= 5 ? OutputChoice{0} : OutputChoice{};
}

OutputChoice choose_rows_of_seven(const OutputShapes& shapes) {
  const std::optional<std::size_t> rows = shapes.find({any_size, 7});
  return rows ? OutputChoice{*rows} : OutputChoice{};
}

/// The boxes, scores, classes and count of TensorFlow's detection post-processing.
OutputChoice choose_tensorflow(const OutputShapes& shapes) {
  OutputChoice choice = choose_named(shapes, {"detection_boxes", "detection_scores", "detection_classes"});
  if (const auto count = shapes.named("num_detections"); !choice.empty() && count && shapes.fits(*count, {1})) {
    choice.push_back(*count);
    return choice;
  }
  if (shapes.outputs.size() != 4) return {};
  std::array<OutputChoice, 4> by_rank;
  for (std::size_t i = 0; i < 4; ++i)
    if (const std::size_t rank = shapes.outputs[i].shape.size(); rank < 4) by_rank[rank].push_back(i);
  if (by_rank[3].size() != 1 || by_rank[2].size() != 2 || by_rank[1].size() != 1) return {};
  const std::size_t boxes = by_rank[3][0];
  const auto one_each = [&](std::size_t output) { return shapes.fits(output, {shapes.rows(boxes)}); };
  if (!shapes.fits(boxes, {any_size, 4}) || !std::ranges::all_of(by_rank[2], one_each) ||
      !shapes.fits(by_rank[1][0], {1}))
    return {};
  // TensorFlow 1 exports boxes, classes, scores, count. TensorFlow 2 exports scores, boxes, count, classes.
  if (boxes == 0) std::ranges::reverse(by_rank[2]);
  return {boxes, by_rank[2][0], by_rank[2][1], by_rank[1][0]};
}

OutputChoice choose_ssd(const OutputShapes& shapes) {
  const OutputChoice apart = choose_tensorflow(shapes);
  return apart.empty() ? choose_rows_of_seven(shapes) : apart;
}

OutputChoice choose_yolov5(const OutputShapes& shapes) {
  const std::optional<std::size_t> output = shapes.find({any_size, any_size});
  if (!output) return {};
  // Older exports add the raw feature maps, of five axes each. Any other output belongs to another task.
  for (std::size_t i = 0; i < shapes.outputs.size(); ++i)
    if (i != *output && shapes.outputs[i].shape.size() != 5) return {};
  const std::int64_t columns = shapes.columns(*output);
  const bool yolov8 = shapes.input.known() && columns == pyramid_cells(shapes.input) && columns > shapes.rows(*output);
  return columns == any_size || (columns >= 6 && !yolov8) ? OutputChoice{*output} : OutputChoice{};
}

OutputChoice choose_yolov8(const OutputShapes& shapes) {
  if (shapes.outputs.size() != 1 || !shapes.fits(0, {any_size, any_size})) return {};
  const std::int64_t rows = shapes.rows(0);
  if (rows == any_size || shapes.extras.length == any_size) return {0};
  // These have a row for each candidate, and would be read as hundreds of classes.
  const std::int64_t cells = shapes.input.known() ? pyramid_cells(shapes.input) : 0;
  const bool older_yolo = (rows == cells || rows == 3 * cells) && rows > shapes.columns(0);
  const bool end_to_end = rows == 300 && shapes.columns(0) == 6;
  const bool ssd = shapes.outputs[0].shape.size() == 4 && shapes.columns(0) == 7;
  return rows >= 5 + shapes.extras.length && !older_yolo && !end_to_end && !ssd ? OutputChoice{0} : OutputChoice{};
}

OutputChoice choose_yolox(const OutputShapes& shapes) {
  if (shapes.outputs.size() != 1 || !shapes.fits(0, {any_size, any_size})) return {};
  if (shapes.columns(0) != any_size && shapes.columns(0) < 6) return {};
  if (!shapes.input.known() || shapes.rows(0) == any_size) return {0};
  const std::int64_t beyond_stride_32 = shapes.rows(0) - pyramid_cells(shapes.input);
  return beyond_stride_32 == 0 || beyond_stride_32 == Grid(shapes.input, 64).cells() ? OutputChoice{0} : OutputChoice{};
}

OutputChoice choose_yunet(const OutputShapes& shapes) {
  OutputChoice choice;
  for (const int stride : yunet_strides) {
    const std::int64_t cells = shapes.input.known() ? Grid(shapes.input, stride).cells() : any_size;
    for (const auto& [prefix, columns] : yunet_heads) {
      const std::optional<std::size_t> output = shapes.named(prefix + std::to_string(stride));
      if (!output || !shapes.fits(*output, {cells, columns})) return {};
      choice.push_back(*output);
    }
  }
  return choice;
}

}

const std::vector<Decoder>& builtin_decoders() {
  // Never destroyed: ops and kernels point into it.
  static const auto* const decoders = new std::vector<Decoder>{
      {.name = "blazeface",
       .wants = "two outputs, of 1xNx(4 + 2 * points) and 1xNx1, where N is 896 for an input of 128x128",
       .iou = 0.3,
       .choose = choose_blazeface},
      {.name = "boxes",
       .wants = "an output of 1xNx6 or Nx6, with rows of x1, y1, x2, y2, score, class; or 'boxes' of Nx4, 'scores' and "
                "'labels'",
       .choose = choose_boxes,
       .lookalike = "rtdetr"},
      {.name = "detr",
       .wants = "logits of 1 x queries x (classes + 1) and boxes of 1 x queries x 4",
       .choose = choose_detr},
      {.name = "detr_sigmoid",
       .wants = "logits of 1 x queries x classes and boxes of 1 x queries x 4",
       .choose = choose_detr_sigmoid,
       .shadowable = true},
      {.name = "rtdetr",
       .wants = "one output of 1 x queries x 6 or 1 x queries x (4 + classes), with centres and sizes as fractions",
       .choose = choose_rtdetr,
       .lookalike = "boxes",
       .shadowable = true},
      {.name = "ssd",
       .wants = "an output of 1x1xNx7, with rows of image, class, score, x1, y1, x2, y2; or TensorFlow's boxes of "
                "1xNx4, classes and scores of 1xN, and count",
       .choose = choose_ssd,
       .lookalike = "yolov7"},
      {.name = "yolov5",
       .wants = "one output of 1 x candidates x (5 + classes)",
       .iou = 0.45,
       .choose = choose_yolov5,
       .lookalike = "yolox"},
      {.name = "yolov7",
       .wants = "an end-to-end output of Nx7, with rows of image, x1, y1, x2, y2, class, score",
       .choose = choose_rows_of_seven,
       .lookalike = "ssd",
       .shadowable = true},
      {.name = "yolov8", .wants = "one output of 1 x (4 + classes) x candidates", .iou = 0.7, .choose = choose_yolov8},
      {.name = "yolox",
       .wants = "one output of 1 x cells x (5 + classes), with the cells of strides 8, 16 and 32 (8400 for 640x640)",
       .iou = 0.45,
       .choose = choose_yolox},
      {.name = "yunet",
       .wants = "cls_S and obj_S (1xNx1), bbox_S (1xNx4) and kps_S (1xNx10) for the N cells of each stride S of 8, 16 "
                "and 32",
       .iou = 0.5,
       .choose = choose_yunet},
  };
  return *decoders;
}

}
