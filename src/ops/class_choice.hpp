#pragma once

#include "skerry/params.hpp"

namespace skerry {

/// The parameter `classes` for a builder's options. It is not given where they choose none.
inline ParamValue class_choice(const std::vector<int>& numbers, std::vector<std::string> labels) {
  for (const int number : numbers) labels.push_back(std::to_string(number));
  return labels.empty() ? ParamValue() : ParamValue(std::move(labels));
}

}
