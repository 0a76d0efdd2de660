// Numbers, tensors and parameters in YAML, read and written.
#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "io/pipeline_file/yaml.hpp"
#include "skerry/params.hpp"

/// Numbers, texts and parameters, from YAML and back.
namespace skerry::pipeline_file {

/// A decimal or hexadecimal number, `.inf`, `.nan`, or a quotient such as 1/255.
std::optional<double> parse_number(std::string_view text);

/// The enumerator that has the place of `name` among `names`.
template <class Enum>
Enum choice(const std::vector<std::string>& names, const std::string& name) {
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

Shape shape_of(const std::vector<double>& lengths);

const std::string& read_text(const Item& item);
/// A number or nested lists of numbers, as f64.
Tensor read_tensor(const Item& item);
/// Checks the value against its description, but leaves it as it was written. Not for models.
ParamValue read_param(const Item& item, const Param& param);
/// Reads a map that holds only these parameters.
Params read_params(const Item& map, std::span<const Param> described);

/// Quoted where it would otherwise be read as a number or as null.
Item write_text(std::string text);
Item write_tensor(const Tensor& tensor);
/// Not for models.
Item write_param(const ParamValue& value);
Item write_params(const Params& params);

}
