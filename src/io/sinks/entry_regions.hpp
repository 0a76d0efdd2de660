// Which region an output's entry is about, for tables, totals and the `{id}` in a file's name.
#pragma once

#include <map>

#include "io/sinks/entries.hpp"

namespace skerry::io {

/// Knows it for the outputs whose regions are an output too, as with the classes of a classifier that ran on tracks.
class EntryRegions {
 public:
  EntryRegions() = default;
  /// Of the pipeline that gave this result, which has no error.
  explicit EntryRegions(const Result& result);

  /// Goes over to the pipeline of this result, which has no error. It returns whether that is another one.
  bool follow(const Result& result);
  bool knows(const std::string& output) const { return regions_.contains(output); }
  /// Null if it is not known. An entry that is a region itself may still be about another, as a plate that is held for
  /// a track.
  const Region* find(const Result& result, std::size_t output, std::size_t entry) const;

 private:
  std::vector<Value> outputs_;
  /// From an output's name to that of its regions.
  std::map<std::string, std::string> regions_;
};

/// What `{id}` stands for in each entry of an output: the id of its own region, or of the one that it is about. It
/// refuses if that cannot be known.
std::vector<std::optional<std::int64_t>> entry_ids(const Result& result, std::size_t output);

}
