// The values of `--segment` and `--max-disk`. Each function throws a `UsageError` that shows how to write one.
#pragma once

#include <cstdint>
#include <string>

namespace skerry::cli {

double parse_segment(const std::string& text);
/// Bytes. "20G" and "20GB" count in thousands, and "20GiB" in 1024s.
std::int64_t parse_size(const std::string& text);

}  // namespace skerry::cli
