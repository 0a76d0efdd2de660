#include "io/sinks/entries.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/node.hpp"
#include "io/sinks/file_names.hpp"

namespace skerry::io {

using Cell = Table::Cell;

namespace {

bool has_regions(const Type& type) {
  const auto is_its_region = [](const auto& field) {
    return field.first == "region" && field.second.kind() == Kind::region;
  };
  return type.kind() == Kind::record ? std::ranges::any_of(type.fields(), is_its_region) : type.kind() == Kind::region;
}

/// An output may be just another name for a step, as all of Python's named ones are.
const Node& step_of(const Value& value) {
  const Node* node = &value.node();
  while (node->operation.op == &find_op("identity")) node = &node->inputs[0].node();
  return *node;
}

/// The input that has an entry for each of this step's, or null. A step that runs on each region gives one entry for
/// each, unless it gives regions, whose lists are joined.
const Node* entries_from(const Node& step, bool gives_no_regions) {
  if (step.is(Form::field)) return &step_of(step.inputs[0]);
  const std::optional<std::size_t> regions = step.operation.find("regions");
  if (!regions) return nullptr;
  const Port& port = port_of(step.operation, *regions);
  return port.entries == Entries::kept || (gives_no_regions && !port.whole) ? &step_of(step.inputs[*regions]) : nullptr;
}

}

bool is_blank(const Data& data) {
  if (data.is_list()) return std::ranges::all_of(data.list(), is_blank);
  switch (data.kind()) {
    case Kind::tensor:
      return data.tensor().elements() == 0;
    case Kind::classes:
      return data.classes().empty();
    case Kind::record:
      return std::ranges::all_of(data.record(), is_blank, &Record::value_type::second);
    default:
      return data.empty();
  }
}

std::size_t place_of(const Result& result, std::string_view output) {
  return std::ranges::find(result.names(), output) - result.names().begin();
}

std::vector<std::size_t> shown_outputs(const Result& result, std::span<const std::string> omit) {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < result.outputs().size(); ++place) {
    const std::string& name = result.names()[place];
    if (result.type(place).kind() != Kind::image && std::ranges::count(omit, name) == 0 &&
        place_of(result, name) == place)
      places.push_back(place);
  }
  return places;
}

Cell cell_of(float number) { return std::isfinite(number) ? number : Cell(); }

std::vector<Cell> cells_of(const Tensor& tensor) {
  std::vector<Cell> cells;
  const DType dtype = tensor.dtype();
  if (dtype == DType::i64) {
    const Tensor packed = tensor.packed();
    for (const std::int64_t number : packed.values<std::int64_t>()) cells.emplace_back(number);
    return cells;
  }
  for (const double number : tensor.numbers()) {
    if (dtype == DType::f16 || dtype == DType::f32) {
      cells.push_back(cell_of(static_cast<float>(number)));
    } else if (dtype == DType::f64) {
      cells.push_back(std::isfinite(number) ? number : Cell());
    } else if (dtype == DType::boolean) {
      cells.emplace_back(number != 0);
    } else {
      cells.emplace_back(static_cast<std::int64_t>(number));
    }
  }
  return cells;
}

Cell cell_of(const Object& object) {
  std::string text = object.json();
  const auto json = nlohmann::json::parse(text, nullptr, false);
  if (json.is_null()) return {};
  if (json.is_string()) return json.get<std::string>();
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_float()) return json.get<double>();
  const bool too_large = json.is_number_unsigned() && !std::in_range<std::int64_t>(json.get<std::uint64_t>());
  if (json.is_number() && !too_large) return json.get<std::int64_t>();
  return text;
}

EntryRegions::EntryRegions(const Result& result) {
  std::map<const Node*, std::string> with_regions;
  for (std::size_t place = 0; place < result.values().size(); ++place)
    if (has_regions(result.type(place))) with_regions.emplace(&step_of(result.values()[place]), result.names()[place]);
  for (std::size_t place = 0; place < result.values().size(); ++place) {
    if (!result.type(place).is_list() || has_regions(result.type(place))) continue;
    const Node* step = entries_from(step_of(result.values()[place]), true);
    while (step != nullptr && !with_regions.contains(step)) step = entries_from(*step, false);
    if (step != nullptr) regions_[result.names()[place]] = with_regions[step];
  }
}

const Region* EntryRegions::find(const Result& result, std::size_t output, std::size_t entry) const {
  const auto found = regions_.find(result.names()[output]);
  if (found == regions_.end()) return nullptr;
  const std::size_t place = place_of(result, found->second);
  if (place == result.outputs().size()) return nullptr;
  const std::span<const Data> regions = entries_of(result.outputs()[place]);
  if (regions.size() != entries_of(result.outputs()[output]).size()) return nullptr;
  const Data* field = field_of(regions[entry], "region");
  const Data& region = field != nullptr ? *field : regions[entry];
  return region.kind() == Kind::region ? &region.region() : nullptr;
}

}
