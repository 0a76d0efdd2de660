// TFLite_Detection_PostProcess: decodes an SSD's boxes from its anchors, and applies non-maximum suppression (NMS).
// Its outputs have a fixed number of rows, with zeros after the last detection.

#include <cmath>
#include <limits>
#include <openvino/op/exp.hpp>
#include <openvino/op/gather.hpp>
#include <openvino/op/non_max_suppression.hpp>
#include <openvino/op/pad.hpp>
#include <openvino/op/reduce_max.hpp>
#include <openvino/op/reduce_sum.hpp>
#include <openvino/op/topk.hpp>

#include "backends/openvino/custom_ops/ops.hpp"
#include "core/fail.hpp"

namespace skerry::openvino {
namespace {

using namespace ov::op;

constexpr std::int64_t max_rows = 1 << 20;

/// Rows of y1, x1, y2, x2, from offsets and anchors that are both y, x, height, width.
Term decoded_boxes(const Term& offsets, const Term& anchors, const NamedOptions& options) {
  const auto scaled = [&](const Integers& columns, const char* first, const char* second) {
    return take(offsets, columns, 1) / reals({2}, {options.number(first), options.number(second)});
  };
  const Term sides = take(anchors, {2, 3}, 1);
  const Term centre = (scaled({0, 1}, "y_scale", "x_scale") * sides) + take(anchors, {0, 1}, 1);
  const Term half = make<v0::Exp>(scaled({2, 3}, "h_scale", "w_scale")) * sides * real(0.5);
  return concat({centre - half, centre + half}, 1);
}

/// With `count` more rows or columns of `value`.
Term padded(const Term& matrix, const Integers& count, const Term& value) {
  return make<v12::Pad>(matrix, integers({0, 0}), integers(count), value, PadMode::CONSTANT);
}

/// Exactly `rows` rows of batch, class and anchor, best first, and -1 where there are no more. `scores` are classes x
/// anchors.
Term suppressed(const Term& boxes, const Term& scores, std::int64_t per_class, std::int64_t rows,
                const NamedOptions& options) {
  // TFLite keeps a score that equals its threshold, and a box whose IoU does. OpenVINO drops both.
  const auto score = static_cast<float>(options.number("nms_score_threshold"));
  const auto iou = static_cast<float>(options.number("nms_iou_threshold"));
  const float lowest = std::min(std::nextafter(score, -INFINITY), score - std::numeric_limits<float>::min());
  const Term kept = make<v9::NonMaxSuppression>(
      reshape(boxes, {1, -1, 4}), reshape(scores, {1, -1, fixed_length(boxes, 0, 2)}), integer(per_class),
      real(std::nextafter(iou, INFINITY)), real(lowest), v9::NonMaxSuppression::BoxEncodingType::CORNER, true);
  return reshape(take(concat({kept, reshape(integers(Integers(3 * rows, -1)), {rows, 3})}, 0), counting(rows), 0),
                 {rows, 3});
}

}  // namespace

ov::OutputVector detection_postprocess(const tflite::CustomOp& op, const ov::OutputVector& inputs) {
  const NamedOptions options(op);
  const std::int64_t anchors = fixed_length(inputs[2], 0, 2);
  const std::int64_t columns = fixed_length(inputs[1], 2, 3);
  const std::int64_t classes = options.count("num_classes", columns);
  const std::int64_t rows = options.count("max_detections", max_rows);
  const std::int64_t places = options.count("max_classes_per_detection", max_rows / rows);
  const bool regular = options.has("use_regular_nms") && options.number("use_regular_nms") != 0;
  if (!inputs[0].get_partial_shape().compatible({1, anchors, ov::Dimension(4, -1)}))
    fail("it takes offsets of 1x{}x4, but is given {}", anchors, inputs[0].get_partial_shape().to_string());

  const Term boxes = decoded_boxes(reshape(inputs[0], {anchors, -1}), inputs[2], options);
  // A first column beyond the classes is the background.
  Integers class_columns = counting(classes);
  for (std::int64_t& column : class_columns) column += columns - classes;
  const Term scores = take(reshape(inputs[1], {anchors, columns}), class_columns, 1);

  // Regular NMS is per class. The fast one ranks each anchor by its best class.
  const std::int64_t per_class =
      options.has("detections_per_class") && regular ? options.count("detections_per_class", max_rows) : 100;
  const Term kept = regular ? suppressed(boxes, transpose(scores, {1, 0}), per_class, rows, options)
                            : suppressed(boxes, make<v1::ReduceMax>(scores, integers({1})), rows, rows, options);
  const Term kept_anchors = gather(kept, integer(2), 1);
  const Term valid = reshape(at_least(kept_anchors, integer(0)), {rows, 1});
  const auto zero_unless_valid = [&](const Term& values) { return where(valid, values, real(0)); };
  const Term count = make<v1::ReduceSum>(to_f32(valid), integers({0}));
  const Term kept_boxes = zero_unless_valid(gather(boxes, kept_anchors, 0));
  const Term kept_scores = gather(scores, kept_anchors, 0);

  if (regular) {
    const Term labels = take(kept, {1}, 1);
    const auto column = [&](const Term& values) { return padded(values, {rows * (places - 1), 0}, real(0)); };
    return {reshape(column(kept_boxes), {1, -1, 4}), reshape(column(zero_unless_valid(to_f32(labels))), {1, -1}),
            reshape(column(zero_unless_valid(make<v8::Gather>(kept_scores, labels, integer(1), 1))), {1, -1}), count};
  }
  // Each anchor has `places` rows, for its best classes.
  const std::int64_t used = std::min(places, classes);
  const auto best = std::make_shared<v11::TopK>(kept_scores, integer(used), 1, TopKMode::MAX, TopKSortType::SORT_VALUES,
                                                ov::element::i32, true);
  const auto spread = [&](const Term& values, std::int64_t width) {
    return padded(values, {0, (places - used) * width}, real(0));
  };
  return {reshape(spread(concat(ov::OutputVector(used, kept_boxes), 1), 4), {1, -1, 4}),
          reshape(spread(zero_unless_valid(to_f32(best->output(1))), 1), {1, -1}),
          reshape(spread(zero_unless_valid(best->output(0)), 1), {1, -1}), count};
}

}  // namespace skerry::openvino
