// Builds Skerry's graph of a chain that is data. The steps use Skerry's own names, so no op is known here.

#include "../chain.hpp"
#include "graphs.hpp"

namespace bench {
namespace {

using namespace skerry;
using Values = std::map<std::string, Value>;

bool has_rows(const Json& json) { return json.is_array() && json.at(0).is_array(); }

Tensor tensor_of(const Json& json) {
  Shape shape{std::ssize(json)};
  if (has_rows(json)) shape.push_back(std::ssize(json[0]));
  return Tensor::of(DType::f64, shape, numbers_in(json));
}

ParamValue param_of(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (has_rows(json)) return tensor_of(json);
  return numbers_in(json);
}

Value operand_of(const Json& json, const Values& values) {
  if (json.is_number()) return json.get<double>();
  if (json.is_array()) return constant(tensor_of(json));
  const std::string name = json;
  const std::size_t dot = name.find('.');
  const Value& whole = values.at(name.substr(0, dot));
  return dot == std::string::npos ? whole : whole[name.substr(dot + 1)];
}

}

Value interpret(const std::string& json, const std::vector<Value>& inputs) {
  const Chain chain(json);
  Values values;
  for (std::size_t i = 0; i < inputs.size(); ++i) values.emplace(chain.inputs.at(i), inputs[i]);
  for (const Step& one : chain.steps) {
    std::vector<Argument> arguments;
    arguments.reserve(one.in.size() + one.ports.size());
    for (const Json& operand : one.in) arguments.emplace_back(operand_of(operand, values));
    for (const auto& [port, operand] : one.ports.items()) arguments.emplace_back(port, operand_of(operand, values));
    Params params;
    for (const auto& [key, value] : one.params.items()) params.set(key, param_of(value));
    values.emplace(one.name, step(one.op, std::move(arguments), params));
  }
  return values.at(chain.steps.back().name);
}

}  // namespace bench
