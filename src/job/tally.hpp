// One feed's totals. What is counted follows from the shape of an output's entries; see docs/results.md.
#pragma once

#include <array>
#include <list>
#include <unordered_map>

#include "io/sinks/entry_regions.hpp"

namespace skerry::job {

/// What an output's entries are told apart by: a cell for each of `keys`, which is empty where it does not apply.
struct Group {
  static constexpr std::array keys{"event", "line", "direction", "zone", "class", "label", "unit"};

  /// Null if that is no key.
  Table::Cell* find(std::string_view key);
  Table::Cell& operator[](std::string_view key) { return *find(key); }
  bool operator<(const Group& other) const { return cells < other.cells; }

  std::array<Table::Cell, keys.size()> cells;
};

/// Of one field's numbers.
struct Measure {
  static Measure of(double number) { return {1, number, number}; }
  void add(const Measure& other);
  double mean() const { return sum / static_cast<double>(count); }

  std::int64_t count = 0;
  double sum = 0;
  double max = 0;
};

struct Total {
  std::int64_t count = 0;
  /// By their fields' names.
  std::map<std::string, Measure> measures;
};

struct SourceTotals {
  void add(const std::string& output, Group group, const Total& total);

  std::int64_t frames = 0;
  std::int64_t dropped = 0;
  std::int64_t errors = 0;
  /// Those that are counted, in their order.
  std::vector<std::string> outputs;
  /// By output.
  std::map<std::string, std::map<Group, Total>> groups;
};

/// Counts one feed's results, in bounded memory.
class Tally {
 public:
  void add(const Result& result);
  /// With the tracks that it still remembers.
  SourceTotals totals() const;

 private:
  struct Track {
    std::int64_t id = 0;
    /// As it was last seen, and on which of the feed's frames that was.
    Group group;
    std::int64_t seen = 0;
    /// Its `seconds` as last given, and those of stays before which that clock started again.
    std::optional<double> seconds;
    double earlier_seconds = 0;
    std::map<std::string, Measure> measures;
    std::optional<float> age;
  };
  /// One output's tracks, those that have been gone longest first.
  struct Tracks {
    std::list<Track> by_age;
    std::unordered_map<std::int64_t, std::list<Track>::iterator> by_id;
  };

  void add_entry(const std::string& output, const Data& entry, const Region* about);
  static Total total_of(const Track& track);

  SourceTotals totals_;
  io::EntryRegions regions_;
  /// The first frame of the latest pipeline.
  std::int64_t pipeline_since_ = 0;
  std::map<std::string, Tracks> tracks_;
};

}
