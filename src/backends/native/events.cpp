// The kernels of ops/events.cpp.
#include "ops/events.hpp"

#include <algorithm>
#include <tuple>

#include "backends/native/boxes.hpp"
#include "backends/native/open_tracks.hpp"
#include "backends/native/scalar.hpp"
#include "backends/native/state.hpp"
#include "backends/native/zone_timer.hpp"
#include "core/entries.hpp"
#include "core/node.hpp"
#include "core/type_rules.hpp"

namespace skerry {
namespace {

/// The greater is the better picture: first by the sides that are whole, then by score, then by area.
using CropQuality = std::tuple<int, float, float>;

CropQuality quality_of(const Region& region, const Box& frame) {
  // A detector's box of a thing that is cut off seldom reaches the very edge.
  const float slack = 1 + (std::max(frame.width(), frame.height()) / 200);
  const Box box = region.box();
  const std::array room{box.x1, box.y1, frame.x2 - box.x2, frame.y2 - box.y2};
  const auto whole_sides = std::ranges::count_if(room, [&](float gap) { return gap > slack; });
  const float score = region.score.value_or(0);
  return {static_cast<int>(whole_sides), std::isnan(score) ? 0 : score, area(intersection(box, frame))};
}

void best_so_far(const Operation& /*operation*/, Call& call) {
  if (call.inputs[0].empty()) return;
  auto& best = state_of<OpenTracks<std::optional<CropQuality>>>(call);
  List chosen;
  for (const Data& entry : entries_of(call.inputs[0])) {
    Data& choice = chosen.emplace_back();
    if (!has_appeared(entry)) continue;
    const Region& region = entry.region();
    std::optional<CropQuality>& best_quality = best.of(region, call);
    if (region.predicted || call.inputs[1].empty()) continue;
    const Box frame = box_of(call.inputs[1].image());
    const Box visible = intersection(region.box(), frame);
    if (area(visible) == 0 || quality_of(region, frame) <= best_quality) continue;
    best_quality = quality_of(region, frame);
    choice = visible == region.box() ? entry : Region::of(visible);
  }
  best.end_absent(call);
  call.outputs[0] = std::move(chosen);
}

/// What is known of one track.
struct Life {
  /// Its last region, and the last that was detected, or else its first.
  Data given;
  Data seen;
  double start = 0;
  double end = 0;
  std::optional<float> score;
  AnchorFilter filter;
  /// For each zone. The seconds are those at the last detection, since a lost track is predicted for a while.
  std::vector<ZoneTimer> timers;
  std::vector<double> seconds;
  Data picture;
};

Object text(std::string word) {
  return Object::of<std::string>(text_type, std::move(word), [](const std::string& held) { return '"' + held + '"'; });
}

/// Updates the tracks on one frame, and collects that frame's events.
class EventWriter {
 public:
  EventWriter(const Operation& operation, const Call& call) : operation_(operation), call_(call) {
    for (std::size_t index = 1; index < call.inputs.size(); ++index) {
      const Data& input = call.inputs[index];
      if (operation.ports[index] == "crops") continue;
      names_.emplace_back(key_of(operation.ports[index]));
      zones_.push_back(input.empty() ? std::nullopt : std::optional(Zone(input.tensor())));
    }
  }

  /// The track is entry number `index` of the list.
  void see(Life& life, const Data& entry, std::size_t index) {
    const Region& region = entry.region();
    const bool is_new = life.given.empty();
    life.given = entry;
    time_zones(life, region);
    if (has_pictures() && !call_.inputs.back().empty())
      if (const Data& crop = call_.inputs.back().list()[index]; !crop.empty()) life.picture = crop;
    if (!region.seen() && !is_new) return;
    life.seen = entry;
    life.end = call_.time;
    if (region.score && !std::isnan(*region.score)) life.score = std::max(life.score, region.score);
    for (std::size_t zone = 0; zone < zones_.size(); ++zone) life.seconds[zone] = life.timers[zone].total();
    if (!is_new) return;
    life.start = call_.time;
    add("new", life, entry, {}, {}, {});
  }

  void end(const Life& life) {
    Region region = life.seen.region();
    region.class_id = life.given.region().class_id;
    region.label = life.given.region().label;
    region.parent.reset();
    Record zones;
    for (std::size_t zone = 0; zone < names_.size(); ++zone)
      zones.emplace_back(names_[zone], scalar(DType::f64, life.seconds[zone]));
    // The source may have changed its format since.
    const bool fits = has_pictures() && is_of_type(life.picture, operation_.inputs.back().entry());
    add("end", life, std::move(region), scalar(DType::f64, life.end), std::move(zones), fits ? life.picture : Data());
  }

  List& entries() { return entries_; }

 private:
  bool has_pictures() const { return operation_.ports.back() == "crops"; }

  void time_zones(Life& life, const Region& region) const {
    if (zones_.empty()) return;
    life.timers.resize(zones_.size());
    life.seconds.resize(zones_.size());
    const Anchor anchor = life.filter.see(region, operation_.params, call_.clock);
    for (std::size_t zone = 0; zone < zones_.size(); ++zone)
      if (zones_[zone]) life.timers[zone].see(anchor, *zones_[zone], call_.clock);
  }

  void add(std::string event, const Life& life, Data region, Data end, Data zones, Data picture) {
    Record record{{"event", text(std::move(event))},
                  {"region", std::move(region)},
                  {"start", scalar(DType::f64, life.start)},
                  {"end", std::move(end)},
                  {"score", life.score ? Data(scalar(DType::f32, *life.score)) : Data()}};
    if (!names_.empty()) record.emplace_back("zones", std::move(zones));
    if (has_pictures()) record.emplace_back("picture", std::move(picture));
    entries_.emplace_back(std::move(record));
  }

  const Operation& operation_;
  const Call& call_;
  std::vector<std::string> names_;
  /// Nothing for a zone that was skipped.
  std::vector<std::optional<Zone>> zones_;
  List entries_;
};

void track_events(const Operation& operation, Call& call) {
  auto& lives = state_of<OpenTracks<Life>>(call);
  EventWriter writer(operation, call);
  const std::span<const Data> tracks = entries_of(call.inputs[0]);
  for (std::size_t index = 0; index < tracks.size(); ++index)
    if (has_appeared(tracks[index])) writer.see(lives.of(tracks[index].region(), call), tracks[index], index);
  const auto end = [&](const Life& life) { writer.end(life); };
  const bool looked = !call.inputs[0].empty();
  if (looked) lives.end_absent(call, end);
  if (call.last) lives.end_all(end);
  if (looked || !writer.entries().empty()) call.outputs[0] = std::move(writer.entries());
}

const bool added =
    add_kernel("native", {"best_so_far", best_so_far}) && add_kernel("native", {"track_events", track_events});

}
}
