#pragma once

#include <string>

#include "skerry/type.hpp"

namespace skerry::io {

/// The whole rows in what an earlier run has left of a `.npy`.
struct EarlierRows {
  explicit EarlierRows(const std::string& path);

  /// The length of the file with only its first rows.
  std::int64_t bytes_for(std::int64_t rows) const;

  Type row;
  std::int64_t count = 0;
  std::int64_t offset = 0;
};

}
