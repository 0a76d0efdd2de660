// Exporters write their metadata as YAML, as JSON, or as Python prints it. All three are read as YAML here.

#pragma once

#include <optional>
#include <string>

#include "io/pipeline_file/yaml.hpp"

namespace skerry {

/// Nothing if it is none of them.
std::optional<pipeline_file::Item> parse_literal(const std::string& text);

/// As Python prints it, which is how ONNX's metadata has a list or a dictionary.
std::string python_literal(const pipeline_file::Item& item);

}  // namespace skerry
