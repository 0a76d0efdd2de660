// Results as a table in memory. See docs/results.md.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "skerry/stream.hpp"

namespace SKERRY_API skerry {

/// The rows that a `.csv` of these results would have, with the text as it is.
class Table {
 public:
  /// `monostate` is a cell with nothing in it.
  using Cell = std::variant<std::monostate, bool, std::int64_t, float, double, std::string>;
  struct Column {
    std::string name;
    std::vector<Cell> cells;
  };

  Table();
  Table(Table&& other) noexcept;
  Table& operator=(Table&& other) noexcept;
  ~Table();

  /// It copies what it needs, and keeps none of the result's memory.
  void add(const Result& result);
  /// The first result without an error fixes the columns. Until then, they are those for regions.
  const std::vector<Column>& columns();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace skerry
