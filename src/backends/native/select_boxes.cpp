// A detector's postprocessing: thresholds the decoder's candidates, applies NMS, and maps the rest to the frame.
#include <algorithm>
#include <cmath>

#include "backends/native/box_advice.hpp"
#include "backends/native/boxes.hpp"
#include "backends/native/floats.hpp"
#include "backends/native/prototype_mask.hpp"
#include "backends/native/suppression.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"
#include "ops/best_score.hpp"
#include "ops/decoder.hpp"
#include "ops/model_ports.hpp"
#include "ops/model_view.hpp"

namespace skerry {
namespace {

class Candidates {
 public:
  explicit Candidates(const Data& decoded) {
    const bool several = decoded.kind() == Kind::record;
    rows_ = part_named("boxes", several ? decoded["boxes"] : decoded);
    if (!several) return;
    for (const auto& [name, data] : decoded.record()) {
      if (name == "boxes") continue;
      const Tensor part = part_named(name, data);
      if (name != "prototypes" && part.shape()[0] != rows_.shape()[0])
        fail("the decoder gave boxes of {}, but {} of {}", to_string(rows_.shape()), name, to_string(part.shape()));
      if (name == "points") {
        points_ = part;
        point_values_ = part.shape()[2];
      }
      if (name == "angles") angles_ = part;
      if (name == "mask_weights") mask_weights_ = part;
      if (name == "prototypes") prototypes_ = part;
    }
    if (has_masks() && mask_weights(0).size() != static_cast<std::size_t>(prototypes_.shape()[0]))
      fail("the decoder gave mask_weights of {}, but prototypes of {}", to_string(mask_weights_.shape()),
           to_string(prototypes_.shape()));
  }

  std::size_t size() const { return rows_.shape()[0]; }
  /// x1, y1, x2, y2, score and class.
  const float* row(std::size_t i) const { return reinterpret_cast<const float*>(rows_.data()) + (6 * i); }
  Box box(std::size_t i) const { return {row(i)[0], row(i)[1], row(i)[2], row(i)[3]}; }
  float score(std::size_t i) const { return row(i)[4]; }
  std::span<const float> points(std::size_t i) const { return part_of(points_, i); }
  std::size_t point_values() const { return point_values_; }
  bool rotated() const { return angles_.elements() > 0; }
  float angle(std::size_t i) const { return rotated() ? angles_.values<float>()[i] : 0; }
  bool has_masks() const { return size() > 0 && prototypes_.elements() > 0; }
  std::span<const float> mask_weights(std::size_t i) const { return part_of(mask_weights_, i); }
  const Tensor& prototypes() const { return prototypes_; }

 private:
  static Tensor part_named(const std::string& name, const Data& data) {
    const std::optional<Shape> shape = candidate_shape(name, data.tensor().shape());
    if (!shape)
      fail("the decoder gave {} of {}{}", name, to_string(data.tensor().shape()), name == "boxes" ? ", not Nx6" : "");
    return as_floats(data.tensor()).reshaped(*shape);
  }

  std::span<const float> part_of(const Tensor& all, std::size_t i) const {
    const std::size_t length = all.elements() / size();
    return all.values<float>().subspan(i * length, length);
  }

  Tensor rows_;
  Tensor points_;
  std::size_t point_values_ = 2;
  Tensor angles_;
  Tensor mask_weights_;
  Tensor prototypes_;
};

/// Where the model's input lies. For a model that was fed tensors, there is no frame and nothing moves.
struct FrameMapping {
  Transform to_frame;
  std::optional<Size> frame;
  bool clips = true;

  /// A rotated box stays whole, since what the frame cuts from it is no box.
  Transform clipped(const Box& box) const {
    const Transform map = to_frame * Transform::onto(box);
    if (!clips || !map.axis_aligned()) return map;
    return Transform::onto(clamped(to_frame({box.x1, box.y1}), to_frame({box.x2, box.y2})));
  }

  Transform rotated(const Box& box, float angle) const {
    const double c = std::cos(angle);
    const double s = std::sin(angle);
    const Transform about_centre{{c, -s, (box.x1 + box.x2) / 2.0, s, c, (box.y1 + box.y2) / 2.0, 0, 0, 1}};
    return to_frame * about_centre *
           Transform::onto({-box.width() / 2, -box.height() / 2, box.width() / 2, box.height() / 2});
  }

  bool is_visible(const Box& box, float angle) const {
    const Box bounds = Region{.map = angle == 0 ? to_frame * Transform::onto(box) : rotated(box, angle)}.box();
    const Box inside = clamped({bounds.x1, bounds.y1}, {bounds.x2, bounds.y2});
    return inside.width() > 0 && inside.height() > 0;
  }

  Box clamped(Point a, Point b) const {
    if (!frame) return {a.x, a.y, b.x, b.y};
    const auto within = [](float place, int side) { return std::clamp(place, 0.0F, static_cast<float>(side)); };
    return {within(a.x, frame->width), within(a.y, frame->height), within(b.x, frame->width),
            within(b.y, frame->height)};
  }
};

FrameMapping mapping_of(const Operation& operation, const Call& call) {
  if (!operation.find("place")) return {};
  const Size size = view_size(operation, call.inputs);
  const Transform to_unit{{1.0 / size.width, 0, 0, 0, 1.0 / size.height, 0, 0, 0, 1}};
  return {call.inputs[2].region().map * to_unit, call.inputs[1].image().size(), operation.params["clip"] != false};
}

/// The indices of the candidates that could be results, best first.
std::vector<std::size_t> eligible(const Candidates& candidates, const Params& params, const FrameMapping& mapping) {
  const auto lowest = static_cast<float>(params.number(params.has("weak_score") ? "weak_score" : "score"));
  const std::vector<double>* classes = params.has("classes") ? &params.numbers("classes") : nullptr;
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (candidates.score(i) < lowest || !std::isfinite(candidates.score(i))) continue;
    const Box box = candidates.box(i);
    if (box.width() <= 0 || box.height() <= 0 || !std::isfinite(box.width() * box.height())) continue;
    const std::optional<int> class_id = as_class(candidates.row(i)[5]);
    if (class_id && (!classes || std::ranges::count(*classes, *class_id)) &&
        mapping.is_visible(box, candidates.angle(i)))
      order.push_back(i);
  }
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(-candidates.score(i), i); });
  return order;
}

/// The box and then the points of a cluster, averaged by score.
std::vector<double> average(const Candidates& candidates, std::span<const std::size_t> cluster) {
  std::vector<double> sums(4 + candidates.points(cluster[0]).size());
  double total = 0;
  for (const std::size_t i : cluster) {
    const double weight = std::max(candidates.score(i), std::numeric_limits<float>::min());
    const std::span<const float> points = candidates.points(i);
    for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += weight * (k < 4 ? candidates.row(i)[k] : points[k - 4]);
    total += weight;
  }
  for (double& sum : sums) sum /= total;
  return sums;
}

Region region_of(const Candidates& candidates, std::span<const std::size_t> cluster, const FrameMapping& mapping) {
  const std::vector<double> numbers = average(candidates, cluster);
  const auto at = [&](std::size_t k) { return static_cast<float>(numbers[k]); };
  const Box box{at(0), at(1), at(2), at(3)};
  Region region{.map = candidates.rotated() ? mapping.rotated(box, candidates.angle(cluster[0])) : mapping.clipped(box),
                .score = candidates.score(cluster[0]),
                .class_id = as_class(candidates.row(cluster[0])[5])};
  for (std::size_t k = 4; k < numbers.size(); k += candidates.point_values()) {
    region.points.push_back(mapping.to_frame({at(k), at(k + 1)}));
    if (candidates.point_values() == 3) region.point_scores.push_back(at(k + 2));
  }
  return region;
}

std::optional<ClassScore> best_candidate(const Candidates& candidates, const ModelData& model) {
  std::optional<ClassScore> best;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const std::optional<int> class_id = as_class(candidates.row(i)[5]);
    const float score = candidates.score(i);
    if (class_id && std::isfinite(score) && (!best || score > best->score))
      best = {*class_id, score, label_of(model, *class_id)};
  }
  return best;
}

/// It looks at the candidates, since impossible boxes often lie outside the frame and so are no results.
std::string advice(const Operation& operation, const Call& call, const Candidates& candidates,
                   const FrameMapping& mapping) {
  std::optional<Box> frame;
  if (mapping.frame)
    frame = Region{.map = mapping.to_frame.inverse() * Transform::onto(box_of(call.inputs[1].image()))}.box();
  BoxAdvice advice(frame ? view_size(operation, call.inputs) : Size(), frame);
  const auto lowest = static_cast<float>(operation.params.number("score"));
  for (std::size_t i = 0; i < candidates.size(); ++i)
    if (candidates.score(i) >= lowest) advice.add(candidates.box(i), candidates.score(i), candidates.row(i)[5]);
  return advice.text(operation.params);
}

void select_boxes(const Operation& operation, Call& call) {
  const Params& params = operation.params;
  const ModelData& model = *params.model("model");
  const Candidates candidates(call.inputs[0]);
  const FrameMapping mapping = mapping_of(operation, call);
  const std::vector<std::size_t> order = eligible(candidates, params, mapping);

  const bool agnostic = params.flag("agnostic");
  std::vector<NmsBox> nms_boxes;
  nms_boxes.reserve(order.size());
  for (const std::size_t i : order)
    nms_boxes.push_back({candidates.box(i), agnostic ? 0 : *as_class(candidates.row(i)[5]), candidates.angle(i)});
  const bool weighted = params.text("merge") == "weighted";
  std::optional<float> iou;
  // A decoder that needs no NMS has no threshold, but these two keys ask for one.
  if (agnostic || weighted) iou = 0.7F;
  if (params.has("iou")) iou = params.number("iou");

  const int limit = params.integer("limit");
  auto clusters = candidates.rotated() && iou ? suppress_rotated(nms_boxes, *iou, limit)
                                              : suppress(std::move(nms_boxes), iou, limit, weighted);
  List regions;
  for (auto& cluster : clusters) {
    for (std::size_t& rank : cluster) rank = order[rank];
    Region region = region_of(candidates, cluster, mapping);
    region.label = label_of(model, *region.class_id);
    if (candidates.has_masks()) {
      const Size input = view_size(operation, call.inputs);
      const Transform view = mapping.to_frame * Transform{{1.0 * input.width, 0, 0, 0, 1.0 * input.height, 0, 0, 0, 1}};
      add_prototype_mask(region, mapping.frame.value_or(input), candidates.prototypes(),
                         candidates.mask_weights(cluster[0]), view);
    }
    regions.emplace_back(std::move(region));
  }
  if (const auto score = static_cast<float>(params.number("score"));
      regions.empty() || regions[0].region().score < score)
    record_miss(model, score, best_candidate(candidates, model));
  else
    record_detection(model);
  call.note = advice(operation, call, candidates, mapping);
  call.outputs[0] = std::move(regions);
}

void best_first(const Operation& /*operation*/, Call& call) {
  if (call.inputs[0].empty()) return;
  List regions = call.inputs[0].list();
  std::ranges::stable_sort(regions, std::greater(), [](const Data& entry) { return entry.region().score; });
  call.outputs[0] = std::move(regions);
}

const bool added =
    add_kernel("native", {"select_boxes", select_boxes}) && add_kernel("native", {"best_first", best_first});

}
}
