// The fields of regions and classes that an expression can read, as in `faces.score`.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "skerry/data.hpp"

namespace skerry {

struct DataField {
  std::string name;
  /// A tensor. Only its first axis may be `any_size`.
  Type type;
  /// Its elements, or nothing if this region lacks the field.
  std::function<std::optional<std::vector<double>>(const Data&)> read;
};

/// The field of this name of a region or of classes. It refuses other names.
const DataField& find_field(Kind kind, const std::string& name);

}
