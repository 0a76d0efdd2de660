#include "job/tally.hpp"

#include <algorithm>

namespace skerry::job {
namespace {

using Cell = Table::Cell;

/// An id may come back to a zone at any time while its track lives, so ids are forgotten by number and not by time.
constexpr std::size_t remembered_tracks = 10'000;
/// Labels may be text that a model has read, of which there is no end.
constexpr std::size_t most_groups = 10'000;

/// Empty unless it is one number, or an object.
Cell lone_cell(const Data& data) {
  if (data.kind() == Kind::object) return io::cell_of(data.object());
  return data.kind() == Kind::tensor && data.tensor().elements() == 1 ? io::cells_of(data.tensor())[0] : Cell();
}

std::optional<double> lone_number(const Data& data) {
  const auto number = []<class T>(const T& value) -> std::optional<double> {
    if constexpr (std::is_arithmetic_v<T>) return static_cast<double>(value);
    return std::nullopt;
  };
  return std::visit(number, lone_cell(data));
}

/// What one entry says.
struct Reading {
  void read(const Data& entry) {
    if (entry.kind() == Kind::record) {
      read_fields(entry);
    } else {
      read_field("value", entry);
    }
  }

  void read_region(const Region& region) {
    if (region.id) id = region.id;
    if (region.id) age = region.age;
    group["class"] = io::cell_of(region.class_id);
    group["label"] = io::cell_of(region.label);
  }

  void read_field(const std::string& name, const Data& field) {
    if (field.kind() == Kind::region) {
      read_region(field.region());
    } else if (field.kind() == Kind::classes && !field.classes().empty()) {
      group["class"] = std::int64_t{field.classes()[0].class_id};
      group["label"] = io::cell_of(field.classes()[0].label);
    } else if (name == "zones" && field.kind() == Kind::record) {
      for (const auto& [zone, seconds] : field.record())
        if (const double stay = lone_number(seconds).value_or(0); stay > 0) zones[zone] = stay;
    } else if (Cell* key = group.find(name); key != nullptr && name != "unit") {
      *key = lone_cell(field);
    } else if (const std::optional<double> number = lone_number(field)) {
      numbers[name] = *number;
    }
  }

  void read_fields(const Data& entry) {
    // A record's own `label` or classes outrank its region's, which is its first one if none is called `region`.
    const Region* region = io::region_of(entry);
    for (const auto& [name, field] : entry.record())
      if (region == nullptr) region = io::region_of(field);
    if (region != nullptr) read_region(*region);
    for (const auto& [name, field] : entry.record())
      if (field.kind() != Kind::region && !field.empty()) read_field(name, field);
    // A running count, and the times of an event or a stretch, have no useful mean.
    if (happens()) numbers.erase("count");
    if (!happens() && !(numbers.contains("start") && numbers.contains("end"))) return;
    const auto start = numbers.extract("start");
    const auto end = numbers.extract("end");
    if (start && end) numbers.emplace("seconds", end.mapped() - start.mapped());
  }

  /// Whether it tells of something that happened, which counts each time, and not of a thing that is there.
  bool happens() { return group["event"] != Cell() || group["line"] != Cell() || group["direction"] != Cell(); }

  Group group;
  std::optional<std::int64_t> id;
  std::optional<float> age;
  std::map<std::string, double> numbers;
  std::map<std::string, double> zones;
};

Total one_with(const std::map<std::string, double>& numbers) {
  Total total{1};
  for (const auto& [name, number] : numbers) total.measures[name] = Measure::of(number);
  return total;
}

}

Cell* Group::find(std::string_view key) {
  const auto* const found = std::ranges::find(keys, key);
  return found == keys.end() ? nullptr : &cells[found - keys.begin()];
}

void Measure::add(const Measure& other) {
  max = count == 0 ? other.max : std::max(max, other.max);
  count += other.count;
  sum += other.sum;
}

void SourceTotals::add(const std::string& output, Group group, const Total& total) {
  std::map<Group, Total>& own = groups[output];
  if (own.size() >= most_groups && !own.contains(group)) {
    Group others;
    others["unit"] = group["unit"];
    others["label"] = "(other)";
    group = std::move(others);
  }
  Total& sum = own[std::move(group)];
  sum.count += total.count;
  for (const auto& [name, measure] : total.measures) sum.measures[name].add(measure);
}

void Tally::add(const Result& result) {
  totals_.dropped += result.dropped;
  if (result.error) {
    ++totals_.errors;
    return;
  }
  ++totals_.frames;
  const bool new_pipeline = regions_.follow(result);
  if (new_pipeline) pipeline_since_ = totals_.frames;
  for (const std::size_t place : io::shown_outputs(result)) {
    const std::string& output = result.names()[place];
    if (new_pipeline && std::ranges::count(totals_.outputs, output) == 0) totals_.outputs.push_back(output);
    const std::span<const Data> entries = entries_of(result.outputs()[place]);
    for (std::size_t index = 0; index < entries.size(); ++index)
      if (!io::is_blank(entries[index])) add_entry(output, entries[index], regions_.find(result, place, index));
    // Those of this frame stay, however many they are, so a frame without any says nothing of who has gone.
    if (io::is_blank(result.outputs()[place])) continue;
    Tracks& tracks = tracks_[output];
    while (tracks.by_age.size() > remembered_tracks && tracks.by_age.front().seen < totals_.frames) {
      const Track& oldest = tracks.by_age.front();
      totals_.add(output, oldest.group, total_of(oldest));
      tracks.by_id.erase(oldest.id);
      tracks.by_age.pop_front();
    }
  }
}

void Tally::add_entry(const std::string& output, const Data& entry, const Region* about) {
  Reading reading;
  if (about != nullptr) reading.read_region(*about);
  reading.read(entry);
  Group& group = reading.group;
  if (!reading.id || reading.happens()) {
    group["unit"] = "entry";
    totals_.add(output, group, one_with(reading.numbers));
    for (const auto& [zone, seconds] : reading.zones) {
      group["zone"] = zone;
      totals_.add(output, group, one_with({{"seconds", seconds}}));
    }
    return;
  }

  Tracks& tracks = tracks_[output];
  const auto [known, fresh] = tracks.by_id.try_emplace(*reading.id);
  if (fresh) known->second = tracks.by_age.insert(tracks.by_age.end(), Track{*reading.id});
  tracks.by_age.splice(tracks.by_age.end(), tracks.by_age, known->second);
  Track& track = *known->second;
  // A tracker that has started again at a reload gives the old ids to new things.
  if (track.seen < pipeline_since_ && reading.age && reading.age < track.age) {
    totals_.add(output, track.group, total_of(track));
    track = {track.id};
  }
  track.age = reading.age;
  group["unit"] = "track";
  track.group = std::move(group);
  track.seen = totals_.frames;
  if (const auto seconds = reading.numbers.extract("seconds")) {
    if (track.seconds && seconds.mapped() < *track.seconds) track.earlier_seconds += *track.seconds;
    track.seconds = seconds.mapped();
  }
  for (const auto& [name, number] : reading.numbers) track.measures[name].add(Measure::of(number));
}

Total Tally::total_of(const Track& track) {
  // Each track weighs the same in a mean, however long it was in view.
  Total total{1};
  for (const auto& [name, measure] : track.measures) total.measures[name] = {1, measure.mean(), measure.max};
  if (track.seconds) total.measures["seconds"] = Measure::of(track.earlier_seconds + *track.seconds);
  return total;
}

SourceTotals Tally::totals() const {
  SourceTotals totals = totals_;
  for (const auto& [output, tracks] : tracks_)
    for (const Track& track : tracks.by_age) totals.add(output, track.group, total_of(track));
  return totals;
}

}
