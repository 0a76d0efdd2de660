#include "helpers.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

namespace skerry::test {

Value op(const std::string& symbol, const Values& operands) {
  return step("skerry:operator", {operands.begin(), operands.end()}, {{"symbol", symbol}});
}

Value at(const std::string& pattern, const Values& value_and_indices) {
  return step("skerry:index", {value_and_indices.begin(), value_and_indices.end()}, {{"pattern", pattern}});
}

Value whole(double number) { return constant(Tensor::of(DType::i64, {}, {number})); }

Tensor row(DType dtype, const std::vector<double>& numbers) {
  return Tensor::of(dtype, {std::ssize(numbers)}, numbers);
}

Tensor counting(const Shape& shape) {
  std::vector<double> numbers(shape.elements());
  std::iota(numbers.begin(), numbers.end(), 0);
  return Tensor::of(DType::i32, shape, numbers);
}

Pipeline pipeline_of(std::size_t inputs, const Build& build, const CompileOptions& options) {
  Graph graph;
  for (std::size_t i = 0; i < inputs; ++i) graph.inputs.push_back(input(fmt::format("in{}", i)));
  graph.outputs = {build(graph.inputs).named("out")};
  return compile(graph, options);
}

Data run(const std::vector<Data>& inputs, const Build& build, const CompileOptions& options) {
  return pipeline_of(inputs.size(), build, options)(inputs)["out"];
}

std::string text_of(const Data& data) {
  if (data.empty()) return "skipped";
  if (data.is_list()) {
    std::string text;
    for (const Data& entry : data.list()) text += "[" + text_of(entry) + "]";
    return text;
  }
  const bool image = data.kind() == Kind::image;
  const Tensor tensor = image ? data.image().tensor() : data.tensor();
  std::string text = image ? to_string(data.image().format()) : std::string(to_string(tensor.dtype()));
  text += " " + to_string(tensor.shape()) + ":";
  for (const double number : tensor.numbers()) text += std::isnan(number) ? " nan" : fmt::format(" {:.5g}", number);
  return text;
}

std::string result_of(const std::vector<Data>& inputs, const Build& build) {
  try {
    return text_of(run(inputs, build));
  } catch (const Error& error) {
    return error.what();
  }
}

std::vector<std::string> islands_of(const std::vector<Type>& inputs, const Build& build) {
  const std::string plan = pipeline_of(inputs.size(), build).explain(inputs, ExplainFormat::json);
  std::vector<std::string> backends;
  const auto json = nlohmann::json::parse(plan);
  backends.reserve(json.at("islands").size());
  for (const auto& island : json.at("islands")) backends.push_back(island.at("backend"));
  return backends;
}

}
