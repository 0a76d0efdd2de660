#pragma once

#include <unordered_map>

#include "io/sinks/entry_regions.hpp"
#include "io/sinks/result_json.hpp"

namespace skerry::io {

using Row = std::vector<Table::Cell>;

/// Turns results into a table's rows. The outputs' types in the first good frame fix the columns, so that the rows can
/// stream, and the rows of errors before that frame wait for it.
class TableRows {
 public:
  struct Options {
    std::vector<std::string> omit;
    /// Whether there is a column for `Remarks::rows`.
    bool indexes_arrays = false;
  };
  struct Columns {
    void add(const std::string& name);

    std::vector<std::string> names;
    std::unordered_map<std::string, std::size_t> places;
  };

  explicit TableRows(Options options) : options_(std::move(options)) {}

  /// The result's rows, after any that waited.
  std::vector<Row> rows_of(const Result& result, const Remarks& remarks = {});
  /// Fixes the columns by this result, which has no error, unless they are fixed.
  void fix_columns(const Result& result);
  /// At the end: the rows that still wait. Without a good frame, the columns are those for regions.
  std::vector<Row> waiting_rows();

  /// Empty until they are fixed.
  const std::vector<std::string>& columns() const { return columns_.names; }

 private:
  /// What a frame has to tell besides its outputs.
  struct Notice {
    FrameInfo frame;
    std::string error;
  };

  /// The columns that every table has, before and after those of the outputs.
  void add_first_columns();
  void add_last_columns();

  Options options_;
  Columns columns_;
  EntryRegions regions_;
  std::vector<Notice> waiting_;
};

}
