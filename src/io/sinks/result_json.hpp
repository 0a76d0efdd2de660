#pragma once

#include <string>
#include <vector>

#include "skerry/stream.hpp"

namespace skerry::io {

/// The outputs that could not be saved since a source's previous line, and why.
struct Unsaved {
  std::vector<std::string> outputs;
  std::string message;
};

/// The result as one line of JSON, with its line feed, and without the outputs in `omit`.
std::string json_line(const Result& result, std::span<const std::string> omit, const Unsaved& unsaved = {});

}
