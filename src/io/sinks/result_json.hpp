#pragma once

#include <string>

#include "skerry/stream.hpp"

namespace skerry::io {

/// Adds the result to `text` as one line of JSON, with its line feed, and without the outputs in `omit`.
void append_json_line(const Result& result, std::span<const std::string> omit, std::string& text);

}
