#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/plan.hpp"
#include "skerry/graph.hpp"
#include "store/archive.hpp"

/// Plain data as the content of an archive, and back. Ops, parameters and the values of enums go by their names.
/// Stored files outlive releases: a key that is added later must be optional to the reader.
namespace skerry::store {

Json encode(const Shape& shape);
Shape decode_shape(const Json& json);
Json encode(const Type& type);
Type decode_type(const Json& json);
Json encode(std::span<const Type> types);
std::vector<Type> decode_types(const Json& json);
Json encode(const ModelInfo& info);
ModelInfo decode_info(const Json& json);
const Op& decode_op(const Json& name);

/// The elements of tensors become blobs, and a model becomes its place in `models`, which the caller stores.
struct Encoder {
  Json encode(const Tensor& tensor);
  Json encode(const Data& data);
  Json encode(const Params& params);
  Json encode(const ModelOptions& options);
  Json encode(const Island& island);
  Json encode(const Graph& graph);
  /// Leaves out the steps' code, and what follows from the thread budget.
  Json encode(const Plan& plan);

  ArchiveWriter archive;
  std::vector<Model> models;
};

/// Call its methods within `reading`.
struct Decoder {
  Tensor tensor(const Json& json) const;
  Data data(const Json& json) const;
  Params params(const Json& json) const;
  ModelOptions options(const Json& json) const;
  Island island(const Json& json) const;
  Graph graph(const Json& json) const;
  Plan plan(const Json& json) const;

  Archive archive;
  std::vector<Model> models;
};

/// An array of what `encode` makes of each item.
template <class Items, class Encode>
Json encode_each(const Items& items, const Encode& encode) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(encode(item));
  return array;
}

template <class Decode>
auto decode_each(const Json& array, const Decode& decode) {
  if (!array.is_array()) malformed("an array is missing");
  std::vector<decltype(decode(array))> items;
  items.reserve(array.size());
  for (const Json& item : array) items.push_back(decode(item));
  return items;
}

/// `names` are in the order of the enum.
template <class Enum>
Enum decode_enum(const Json& json, std::span<const char* const> names) {
  for (std::size_t i = 0; i < names.size(); ++i)
    if (json == names[i]) return static_cast<Enum>(i);
  malformed(fmt::format("'{}' is not known here", json.get<std::string>()));
}

}  // namespace skerry::store
