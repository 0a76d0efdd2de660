#include "models/network.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/fixed_batch.hpp"
#include "models/shapes.hpp"
#include "models/trial.hpp"

namespace skerry {
namespace {

/// A folder of photos may bring a new shape with each.
constexpr std::size_t shapes_remembered = 64;

std::string obstacle_in_inputs(std::span<const ModelPort> ports, std::span<const Shape> shapes) {
  if (shapes.empty()) return "it has no inputs";
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    if (!shapes[i].known())
      return fmt::format("the size of its input '{}' may differ from item to item", ports[i].name);
    if (shapes[i].empty() || shapes[i][0] != 1)
      return fmt::format("its input '{}' has no first axis of 1", ports[i].name);
  }
  return {};
}

}  // namespace

void ModelNetwork::check(std::span<const Shape> inputs) const {
  if (inputs.size() != info_.inputs.size())
    refuse("{} takes {} inputs, but is given {}", title_, info_.inputs.size(), inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Shape& own = info_.inputs[i].type.shape();
    const auto may_match = [](std::int64_t a, std::int64_t b) { return a == b || a == any_size || b == any_size; };
    if (!std::ranges::equal(own, inputs[i], may_match))
      refuse("{} takes {} at its input '{}', but is given {}; change the data, or give the model a `reshape`", title_,
             to_string(own), info_.inputs[i].name, to_string(inputs[i]));
  }
}

std::vector<Type> ModelNetwork::outputs_of_item(std::vector<Type> outputs, std::int64_t batch) const {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    Shape shape = outputs[i].shape();
    if (has_indexed_rows(info_.outputs[i].type, batch)) {
      shape[shape.size() - 2] = any_size;
      outputs[i] = Type::tensor(outputs[i].dtype(), shape);
      continue;
    }
    // An open first axis of a matrix may be a count of results.
    if (shape.empty() || (shape[0] != batch && (shape[0] != any_size || shape.size() < 3)))
      refuse(
          "{} takes a batch of {}, and its output '{}' of {} has no such first axis to tell the items by; export it "
          "with a batch of 1, or give it a `reshape`",
          title_, batch, info_.outputs[i].name, to_string(shape));
    shape[0] = 1;
    outputs[i] = Type::tensor(outputs[i].dtype(), shape);
  }
  return outputs;
}

ModelNetwork::ShapeResults& ModelNetwork::results_for(std::span<const Shape> inputs) const {
  for (ShapeResults& known : results_)
    if (std::ranges::equal(known.inputs, inputs)) return known;

  const FixedBatch fixed(info_, inputs);
  check(fixed.whole());
  ShapeResults results{.inputs = {inputs.begin(), inputs.end()}};
  const std::vector<Shape> shapes = with_known_axes(fixed.whole());
  try {
    results.outputs = model_->output_types(shapes);
  } catch (const Error& error) {
    refuse("{} cannot take {}: {}", title_, to_string(shapes), error.what());
  }
  for (std::size_t i = 0; i < results.outputs.size(); ++i)
    if (!results.outputs[i].known()) results.outputs[i] = info_.outputs[i].type;
  if (fixed) results.outputs = outputs_of_item(results.outputs, fixed.size());

  if (results_.size() == shapes_remembered) results_.erase(results_.begin());
  return results_.emplace_back(std::move(results));
}

std::vector<Shape> ModelNetwork::with_known_axes(std::span<const Shape> inputs) const {
  std::vector<Shape> shapes(inputs.begin(), inputs.end());
  for (std::size_t i = 0; i < shapes.size(); ++i)
    for (std::size_t axis = 0; axis < shapes[i].size(); ++axis)
      if (shapes[i][axis] == any_size) shapes[i][axis] = info_.inputs[i].type.shape()[axis];
  return shapes;
}

std::shared_ptr<const EngineModel> ModelNetwork::with_dynamic_batch() const {
  std::vector<Shape> shapes = shapes_of(info_.inputs);
  if (std::ranges::all_of(shapes, [](const Shape& shape) { return shape[0] == any_size; })) return model_;
  for (Shape& shape : shapes) shape[0] = any_size;
  return model_->reshaped(shapes);
}

std::string ModelNetwork::obstacle_in_outputs(std::span<const Shape> inputs, std::vector<Type> outputs) const {
  const auto is_open = [](const Type& type) { return !type.known() || !type.shape().known(); };
  // An engine may know more once the inputs are fixed for good.
  if (std::ranges::any_of(outputs, is_open) && !std::ranges::equal(inputs, shapes_of(info_.inputs)))
    outputs = model_->reshaped(inputs)->output_types(inputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::string& name = info_.outputs[i].name;
    if (is_open(outputs[i])) return fmt::format("the size of its output '{}' may differ from item to item", name);
    if (outputs[i].shape().empty() || outputs[i].shape()[0] != 1)
      return fmt::format("its output '{}' has no first axis of 1", name);
  }
  return {};
}

std::vector<Type> ModelNetwork::output_types(std::span<const Shape> inputs) const {
  const std::scoped_lock lock(mutex_);
  return results_for(inputs).outputs;
}

std::string ModelNetwork::batch_obstacle(std::span<const Shape> inputs) const {
  const std::scoped_lock lock(mutex_);
  ShapeResults& results = results_for(inputs);
  if (results.batch_obstacle) return *results.batch_obstacle;

  const std::vector<Shape> shapes = with_known_axes(inputs);
  std::string obstacle = obstacle_in_inputs(info_.inputs, shapes);
  const FixedBatch fixed(info_, shapes);
  try {
    if (obstacle.empty() && fixed) obstacle = obstacle_in_fixed_batch(*model_, info_, shapes, results.outputs);
    if (obstacle.empty() && !fixed) obstacle = obstacle_in_outputs(shapes, results.outputs);
    if (obstacle.empty() && !fixed) obstacle = obstacle_in_trial(*with_dynamic_batch(), info_, shapes);
  } catch (const Error& error) {
    obstacle = fmt::format("it cannot be reshaped to a batch: {}", error.what());
  }
  return results.batch_obstacle.emplace(obstacle);
}

std::unique_ptr<CompiledNetwork> ModelNetwork::compile(const NetworkUse& use) const {
  check(use.inputs);
  try {
    return (use.batch > 1 ? with_dynamic_batch() : model_)
        ->compile({with_known_axes(use.inputs), use.batch, use.streams, use.channels_last});
  } catch (const Error&) {
    rethrow_within(fmt::format("cannot compile {}", title_));
  }
}

}  // namespace skerry
