// Counts the tracks that cross lines. A track changes sides only at a position that can be trusted, or when it ends.
//
// With the line at y = 100, and predictions in brackets:
//
//   80  90  110            counted at 110, where its motion led
//   80  95 (110) 96        not counted: the prediction overshot
//   80  95 (110) 120       counted at 120
//   80  95 (110) gone      counted when the track has ended
//   90  90  110  90        not counted: the box jumped
//   90  90  110  111       counted at 111
#include <algorithm>
#include <cmath>
#include <map>

#include "backends/native/anchor_filter.hpp"
#include "backends/native/open_tracks.hpp"
#include "backends/native/state.hpp"
#include "core/entries.hpp"
#include "ops/zones.hpp"

namespace skerry {
namespace {

// These are shares of the box's height.
/// A position has jumped if it is further over the line than expected by `jump`, and was not expected `just_over` it.
constexpr double jump = 0.08;
constexpr double just_over = 0.025;
/// After a crossing, a track must get this far from the line, on either side, before it can be counted again. So a
/// slow sway, each step of which looks steady, is counted once.
constexpr double well_clear = 0.2;
/// A track's first step may be a tremble, unless it is longer than this.
constexpr double long_step = 0.3;

bool is_trusted(const Anchor& anchor, const Line& line) {
  const double distance = line.distance(anchor.place);
  const double expected = (distance > 0 ? 1 : -1) * line.distance(anchor.expected.value_or(anchor.place));
  const double doubt =
      (std::abs(anchor.doubt.x * (line.to.y - line.from.y)) + std::abs(anchor.doubt.y * (line.to.x - line.from.x))) /
      line.length();
  return std::abs(distance) > doubt &&
         expected >= std::min(std::abs(distance) - (jump * anchor.height), just_over * anchor.height);
}

/// Which side of one line one track is on. `see` and `end` give the direction of a crossing, or 0.
class Side {
 public:
  int see(const Anchor& anchor, const Line& line, double margin) {
    const double side = line.side(anchor.place);
    const bool clear = std::isgreater(std::abs(side), margin * anchor.height * line.length());
    const double depth = std::abs(line.distance(anchor.place)) / anchor.height;
    if (!last_) {
      if (clear) stay_at(anchor.place, depth);
      armed_ = depth > well_clear;
      return 0;
    }
    const bool over = clear && side * line.side(*last_) < 0;
    if (anchor.predicted) {
      if (attempt_ && attempt_->detected) return 0;
      attempt_.reset();
      if (over && side * line.side(anchor.expected.value_or(anchor.place)) > 0) attempt_ = {anchor.place, depth, false};
      return 0;
    }

    const bool trusted = clear && is_trusted(anchor, line);
    if (trusted && depth > well_clear) armed_ = true;
    if (!over) {
      attempt_.reset();
      if (clear) stay_at(anchor.place, depth);
      return 0;
    }
    if (!attempt_ || !attempt_->detected) attempt_ = {anchor.place, depth, true};
    attempt_->depth = depth;
    // For a track that began at the line, it is enough that its motion has led it over, or a long step.
    const bool first_crossing = !has_changed_ && (anchor.expected || deepest_ + depth > long_step);
    if (!trusted || !(armed_ || first_crossing)) return 0;
    const int direction = change_sides(line);
    last_ = anchor.place;
    armed_ = direction == 0 || depth > well_clear;
    return direction;
  }

  bool in_doubt() const { return attempt_.has_value(); }

  /// A track that swayed on the line has crossed only if it got further on that side than on the other.
  int end(const Line& line) { return attempt_ && (armed_ || attempt_->depth > deepest_) ? change_sides(line) : 0; }

 private:
  /// A visit to the other side that is not counted yet: where it began, and how deep it is now.
  struct Attempt {
    Point first;
    double depth = 0;
    bool detected = false;
  };

  void stay_at(Point place, double depth) {
    last_ = place;
    deepest_ = std::max(deepest_, depth);
  }

  int change_sides(const Line& line) {
    has_changed_ = true;
    const Line path{*last_, attempt_->first};
    last_ = path.to;
    deepest_ = attempt_->depth;
    attempt_.reset();
    const bool crosses =
        line.side(path.from) * line.side(path.to) < 0 && path.side(line.from) * path.side(line.to) <= 0;
    if (!crosses) return 0;
    return line.side(path.to) > 0 ? 1 : -1;
  }

  /// Where it last was on the side that it counts as being on, and how far it has got on that side.
  std::optional<Point> last_;
  double deepest_ = 0;
  /// It has been well clear of the line since it began, or last changed sides.
  bool armed_ = false;
  bool has_changed_ = false;
  std::optional<Attempt> attempt_;
};

struct Traveller {
  AnchorFilter filter;
  /// For each line.
  std::vector<Side> sides;
};

struct Traffic {
  /// A track that a filter hides for long may come back on the other side, so these outlast its end.
  PerTrack<Traveller> travellers;
  /// The last region of each track that has had a crossing in doubt.
  OpenTracks<Data> doubted;
  /// By line and direction.
  std::map<std::pair<std::size_t, int>, std::int64_t> counts;
};

Tensor whole_number(std::int64_t number) { return Tensor::of(DType::i64, {}, {static_cast<double>(number)}); }

void crossings(const Operation& operation, Call& call) {
  if (call.inputs[0].empty()) return;
  auto& traffic = state_of<Traffic>(call);
  const std::vector<Line> lines = lines_of(call.inputs[1].tensor());
  const double margin = operation.params.number("margin");
  List found;
  const auto count = [&](const Data& region, std::size_t line, int direction) {
    if (direction == 0) return;
    found.emplace_back(Record{{"region", region},
                              {"line", whole_number(static_cast<std::int64_t>(line))},
                              {"direction", whole_number(direction)},
                              {"count", whole_number(++traffic.counts[{line, direction}])}});
  };
  for (const Data& entry : entries_of(call.inputs[0])) {
    if (!has_appeared(entry)) continue;
    auto& [filter, sides] = traffic.travellers.of(entry.region(), call);
    const Anchor anchor = filter.see(entry.region(), operation.params, call.clock);
    sides.resize(lines.size());
    for (std::size_t line = 0; line < lines.size(); ++line)
      count(entry, line, sides[line].see(anchor, lines[line], margin));
    if (std::ranges::any_of(sides, &Side::in_doubt)) traffic.doubted.of(entry.region(), call) = entry;
  }
  traffic.doubted.end_absent(call, [&](const Data& entry) {
    std::vector<Side>& sides = traffic.travellers.of(entry.region(), call).sides;
    sides.resize(lines.size());
    for (std::size_t line = 0; line < lines.size(); ++line) count(entry, line, sides[line].end(lines[line]));
  });
  call.outputs[0] = std::move(found);
}

const bool added = add_kernel("native", {"crossings", crossings});

}
}
