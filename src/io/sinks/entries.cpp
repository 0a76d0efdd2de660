#include "io/sinks/entries.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace skerry::io {

using Cell = Table::Cell;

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

const Data* field_of(const Data& entry, std::string_view name) {
  if (entry.kind() != Kind::record) return nullptr;
  const auto field = std::ranges::find(entry.record(), name, &Record::value_type::first);
  return field == entry.record().end() ? nullptr : &field->second;
}

const Region* region_of(const Data& entry) {
  const Data* own = entry.kind() == Kind::record ? field_of(entry, "region") : &entry;
  return own != nullptr && !own->is_list() && own->kind() == Kind::region ? &own->region() : nullptr;
}

bool has_regions(const Type& type) {
  if (type.kind() != Kind::record) return type.kind() == Kind::region;
  return std::ranges::count(type.fields(), Type::Fields::value_type("region", Type::region())) > 0;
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

}
