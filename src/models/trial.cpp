#include "models/trial.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "core/fail.hpp"
#include "core/fixed_batch.hpp"
#include "models/shapes.hpp"

namespace skerry {
namespace {

using Tensors = std::vector<Tensor>;

/// The ranges that models expect pixels in. One that is fed another range may give the same output for anything.
constexpr std::array<std::pair<double, double>, 3> ranges{{{0, 1}, {-2.5, 2.5}, {0, 255}}};
constexpr int items = ranges.size();

Tensors noise(const ModelInfo& info, std::span<const Shape> shapes, int item) {
  std::minstd_rand random(item + 1);
  Tensors tensors;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const DType dtype = info.inputs[i].type.dtype();
    const bool may_index = dtype == DType::i32 || dtype == DType::i64 || dtype == DType::boolean;
    const auto [low, high] = ranges.at(may_index ? 0 : item);
    std::uniform_real_distribution<double> uniform(low, high);
    std::vector<double> numbers(shapes[i].elements());
    for (double& number : numbers) number = may_index ? std::round(uniform(random)) : uniform(random);
    tensors.push_back(Tensor::of(dtype, shapes[i], numbers));
  }
  return tensors;
}

Tensors stacked(const std::vector<Tensors>& batch) {
  Tensors tensors;
  for (std::size_t i = 0; i < batch[0].size(); ++i) {
    Shape shape = batch[0][i].shape();
    shape[0] = std::ssize(batch);
    const Tensor& whole = tensors.emplace_back(batch[0][i].dtype(), shape);
    for (int item = 0; item < shape[0]; ++item) batch.at(item)[i].copy_to(whole.slice(item, 1));
  }
  return tensors;
}

Tensors run(Request& request, const Tensors& inputs) {
  request.bind(inputs);
  request.run();
  return request.outputs();
}

/// Kernels for other batch sizes round in other ways, by a few levels in a quantised model.
bool close(const Tensor& a, const Tensor& b) {
  if (a.type() != b.type()) return false;
  const std::vector<double> first = a.numbers();
  double largest = 0;
  for (const double number : first)
    if (std::isfinite(number)) largest = std::max(largest, std::abs(number));
  return std::ranges::equal(first, b.numbers(), [&](double x, double y) {
    return x == y || (std::isnan(x) && std::isnan(y)) || std::abs(x - y) <= 0.02 * largest;
  });
}

}  // namespace

void find_output_ranks(const EngineModel& model, ModelInfo& info) {
  if (std::ranges::all_of(info.outputs, [](const ModelPort& port) { return port.type.known(); })) return;
  // Most strides divide this side.
  constexpr int side = 128;
  std::vector<Shape> shapes = shapes_of(info.inputs);
  for (Shape& shape : shapes)
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      if (shape[axis] == any_size) shape[axis] = axis == 0 ? 1 : side;

  Tensors outputs;
  try {
    outputs = run(*model.compile({shapes})->make_request(), noise(info, shapes, 0));
  } catch (const Error& error) {
    fail("it does not say how many axes its outputs have, and a trial on {} failed: {}; give it a `reshape`",
         to_string(shapes), error.what());
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (info.outputs[i].type.known()) continue;
    Shape shape;
    while (shape.size() < outputs[i].shape().size()) shape.push_back(any_size);
    info.outputs[i].type = Type::tensor(outputs[i].dtype(), shape);
  }
}

std::string obstacle_in_trial(const EngineModel& model, const ModelInfo& info, std::span<const Shape> inputs) {
  // OpenVINO checks a layer's fixed shape here, but would write past it in a run.
  std::vector<Shape> batched(inputs.begin(), inputs.end());
  for (Shape& shape : batched) shape[0] = items;
  model.output_types(batched);

  const auto compiled = model.compile({.inputs = {inputs.begin(), inputs.end()}, .batch = items});
  const auto request = compiled->make_request();
  std::vector<Tensors> batch(items);
  for (int item = 0; item < items; ++item) batch.at(item) = noise(info, inputs, item);
  const Tensors together = run(*request, stacked(batch));

  for (int item = 0; item < items; ++item) {
    const Tensors& one = batch.at(item);
    const Tensors alone = run(*request, one);
    const Tensors among_copies = run(*request, stacked({one, one, one}));
    for (std::size_t i = 0; i < alone.size(); ++i) {
      Shape shape = alone[i].shape();
      shape[0] = items;
      const std::string& name = info.outputs[i].name;
      if (together[i].shape() != shape || among_copies[i].shape() != shape)
        return fmt::format("its output '{}' does not follow the batch", name);
      const Tensor in_batch = together[i].slice(item, 1);
      if (in_batch != among_copies[i].slice(item, 1) || !close(alone[i], in_batch))
        return fmt::format("its output '{}' mixes the items of a batch", name);
    }
  }
  return {};
}

std::string obstacle_in_fixed_batch(const EngineModel& model, const ModelInfo& info, std::span<const Shape> inputs,
                                    std::span<const Type> outputs) {
  const FixedBatch fixed(info, inputs);
  if (!fixed.fills_all()) return "one of its inputs serves the whole batch";
  for (std::size_t i = 0; i < outputs.size(); ++i)
    if (!outputs[i].shape().known())
      return fmt::format("the size of its output '{}' may differ from item to item", info.outputs[i].name);

  const auto compiled = fixed.filling(model.compile({fixed.whole()}));
  const auto request = compiled->make_request();
  // Each place holds one of a few items, so that a large batch needs no more runs than a small one.
  std::vector<Tensors> batch;
  batch.reserve(fixed.size());
  for (int place = 0; place < fixed.size(); ++place)
    batch.push_back(place < items ? noise(info, inputs, place) : Tensors(batch[place % items]));
  const Tensors together = run(*request, stacked(batch));
  for (int item = 0; item < items && item < fixed.size(); ++item) {
    const Tensors alone = run(*request, batch[item]);
    for (int place = item; place < fixed.size(); place += items)
      for (std::size_t i = 0; i < alone.size(); ++i)
        if (together[i].slice(place, 1) != alone[i])
          return fmt::format("its output '{}' depends on an item's place or on the others", info.outputs[i].name);
  }
  return {};
}

}  // namespace skerry
