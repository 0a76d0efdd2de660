#include "ops/model_ports.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"

namespace skerry {
namespace {

std::vector<std::string> names(const std::vector<ModelPort>& ports) {
  std::vector<std::string> result;
  result.reserve(ports.size());
  for (const ModelPort& port : ports) result.push_back(port.name);
  return result;
}

std::size_t index_among(const std::vector<ModelPort>& ports, std::string_view name, const ModelData& model,
                        std::string_view side) {
  auto found = std::ranges::find(ports, name, &ModelPort::name);
  if (found == ports.end())
    found = std::ranges::find_if(ports, [&](const ModelPort& port) { return std::ranges::count(port.aliases, name); });
  if (found == ports.end())
    refuse("model '{}' has no {} '{}'; {}", model.options.name, side, name, suggestion(name, names(ports)));
  return static_cast<std::size_t>(found - ports.begin());
}

}

std::size_t input_index(const ModelData& model, std::string_view name) {
  return index_among(model.info.inputs, name, model, "input");
}

std::size_t output_index(const ModelData& model, std::string_view name) {
  return index_among(model.info.outputs, name, model, "output");
}

std::string names_of(const std::vector<ModelPort>& ports) { return listed(names(ports)); }

Params image_options(const ModelData& model, std::size_t input) {
  Params options = model.options.input;
  for (const auto& [name, own] : model.options.inputs)
    if (input_index(model, name) == input)
      for (const auto& [key, value] : own) options.set(key, value);
  return options;
}

std::string label_of(const ModelData& model, int class_id) {
  const std::vector<std::string>& labels = model.options.labels;
  return class_id >= 0 && std::cmp_less(class_id, labels.size()) ? labels[class_id] : std::string();
}

}
