// The kernels of ops/region_fields.cpp.
#include "ops/region_fields.hpp"

#include <cmath>

#include "backends/native/floats.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"

namespace skerry {
namespace {

void read_field(const Operation& operation, Call& call) {
  const DataField& field = find_field(call.inputs[0].kind(), operation.params.text("name"));
  const std::optional<std::vector<double>> numbers = field.read(call.inputs[0]);
  if (!numbers) {
    call.outputs[0] = {};
    return;
  }
  Shape shape = field.type.shape();
  if (!shape.known()) shape[0] = std::ssize(*numbers) / (shape.size() > 1 ? shape[1] : 1);
  call.outputs[0] = Tensor::of(field.type.dtype(), shape, *numbers);
}

double only_number(const Tensor& tensor, const std::string& port) {
  if (tensor.elements() != 1) fail("'{}' takes one number, and was given {}", port, to_string(tensor.shape()));
  return tensor.numbers()[0];
}

std::optional<float> score_of(const Data& source) {
  if (source.kind() == Kind::region) return source.region().score;
  if (source.kind() == Kind::classes)
    return source.classes().empty() ? std::nullopt : std::optional(source.classes()[0].score);
  const auto score = static_cast<float>(only_number(source.tensor(), "score"));
  return std::isfinite(score) ? std::optional(score) : std::nullopt;
}

std::pair<std::optional<int>, std::string> class_of(const Data& source, const std::string& port, const Params& params) {
  if (source.kind() == Kind::region) return {source.region().class_id, source.region().label};
  if (source.kind() == Kind::classes) {
    if (source.classes().empty()) return {};
    return {source.classes()[0].class_id, source.classes()[0].label};
  }
  const double number = only_number(source.tensor(), port);
  const std::optional<int> class_id = as_class(number);
  if (!std::isnan(number) && class_id != number)
    fail("'{}' is {:g}, which is no class's number; compare a score first, as in `x > 0.5`, or take an argmax", port,
         number);
  if (!class_id || !params.has("labels")) return {class_id, ""};
  const std::vector<std::string>& labels = params.texts("labels");
  if (*class_id < 0 || *class_id >= std::ssize(labels))
    fail("'{}' is {}, and there are {} 'labels'; list one for each number from 0", port, *class_id, labels.size());
  return {class_id, labels[*class_id]};
}

void set_points(Region& region, const Tensor& source) {
  const Shape& shape = source.shape();
  if (shape[shape.size() - 1] != 2) fail("'points' takes rows of x, y, and was given {}", to_string(shape));
  const Tensor floats = as_floats(source);
  const std::span<const float> numbers = floats.values<float>();
  if (numbers.size() != 2 * region.points.size()) {
    region.point_depths.clear();
    region.point_scores.clear();
  }
  region.points.clear();
  for (std::size_t i = 0; i < numbers.size(); i += 2) region.points.push_back({numbers[i], numbers[i + 1]});
}

void set_point_scores(Region& region, const Tensor& source) {
  if (source.elements() != region.points.size())
    fail("the region has {} points, and 'point_scores' {} numbers; give one for each point", region.points.size(),
         source.elements());
  const Tensor floats = as_floats(source);
  region.point_scores.assign(floats.values<float>().begin(), floats.values<float>().end());
}

void set_fields(const Operation& operation, Call& call) {
  Region region = call.inputs[0].region();
  for (std::size_t index = 1; index < call.inputs.size(); ++index) {
    const std::string& port = operation.ports[index];
    const Data& source = call.inputs[index];
    if (port == "score") region.score = score_of(source);
    if (port == "class") std::tie(region.class_id, region.label) = class_of(source, port, operation.params);
    if (port == "label") region.label = class_of(source, port, operation.params).second;
    if (port == "points") set_points(region, source.tensor());
    if (port == "point_scores") set_point_scores(region, source.tensor());
  }
  call.outputs[0] = std::move(region);
}

const bool added = add_kernel("native", {"read_field", read_field}) && add_kernel("native", {"set_fields", set_fields});

}
}
