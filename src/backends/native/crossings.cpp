// Counts the tracks that cross lines. A track changes sides at a detection that can be trusted, or when it ends.
//
// With the line at y = 100, a box that is 100 high, and predictions in brackets:
//
//   70  90  110              counted at 110, where its motion led
//   70  90 (110) 94          not counted: the prediction overshot
//   70  90 (110) 130         counted at 130
//   70  90 (110) gone        counted when the track has ended
//   70  80 (90) (100) (110)  not counted: the detector has missed it, and the tracker only holds it
//   90  90  120  90          not counted: the box jumped
//   90  90  120  121         counted at 121
//   70  90  110  90  110     counted once: it has not been well clear of the line since
#include <algorithm>
#include <cmath>
#include <map>

#include "backends/native/anchor_filter.hpp"
#include "backends/native/open_tracks.hpp"
#include "backends/native/scalar.hpp"
#include "backends/native/state.hpp"
#include "core/entries.hpp"
#include "ops/zones.hpp"

namespace skerry {
namespace {

// These, like the distances of a `Position`, are shares of the box's height.
constexpr double jump = 0.08;
constexpr double small_miss = 0.025;
constexpr double well_clear = 0.2;
/// A track's first step may be a tremble, unless it is longer than this.
constexpr double long_step = 0.3;

/// An anchor, measured against one line.
struct Position {
  Point place;
  /// 1 or -1. It is 0 within the margin, and where only a change of the box's size has put the anchor on its side.
  int side = 0;
  /// How far from the line it is, and was expected to be. The latter is negative on the other side.
  double depth = 0;
  std::optional<double> expected;
  /// Across the line.
  double tremble = 0;
  /// Of the box, in pixels.
  double height = 0;

  /// It is much deeper than expected, and was not expected over the line by more than a small miss:
  ///
  ///   expected   depth
  ///    -0.01      0.06    no jump: a little further than expected
  ///    -0.01      0.20    a jump
  ///     0.04      0.20    no jump: it was going to cross anyway
  bool jumped() const { return expected && depth - *expected > jump && *expected < small_miss; }

  /// Noise exceeds the tremble every few seconds at a high frame rate, but not twice the tremble in hours.
  bool is_beyond_noise() const { return depth > std::min(2 * tremble, largest_tremble); }
  bool is_well_clear() const { return depth > well_clear && is_beyond_noise(); }
};

Position position_of(const Anchor& anchor, const Line& line, double margin) {
  const int side = line.side(anchor.place) > 0 ? 1 : -1;
  const auto depth_of = [&](Point place) { return side * line.distance(place) / anchor.height; };
  const double shown = depth_of(anchor.place);
  const double unshifted = depth_of({anchor.place.x - anchor.shift.x, anchor.place.y - anchor.shift.y});
  const double tremble =
      std::abs(anchor.tremble.x * (line.to.y - line.from.y)) + std::abs(anchor.tremble.y * (line.to.x - line.from.x));
  Position position{.place = anchor.place,
                    .depth = std::min(shown, unshifted),
                    .tremble = tremble / line.length() / anchor.height,
                    .height = anchor.height};
  if (anchor.expected) position.expected = depth_of(*anchor.expected);
  // A prediction needs the detections' own motion to agree. That has a shift twice: in its start and in its speed.
  const bool unfounded = anchor.predicted && position.expected.value_or(shown) <= 2 * (shown - position.depth);
  if (std::isgreater(position.depth, margin) && !unfounded) position.side = side;
  return position;
}

/// Which side of one line one track is on. `see` and `end` give the direction of a crossing, or 0.
class Side {
 public:
  bool is_known() const { return last_.has_value(); }

  int see(const Position& position, const Line& line) {
    if (position.side != 0 && position.is_well_clear() && !position.jumped()) phase_ = Phase::armed;
    if (!is_over(position, line)) {
      if (position.side != 0) last_ = position.place;
      first_over_.reset();
      return 0;
    }
    if (!first_over_) first_over_ = position.place;
    const bool trusted = position.depth > position.tremble && !position.jumped();
    return trusted ? try_to_cross(position, line) : 0;
  }

  /// No later detection will agree with this position, so it is trusted.
  int end(const Position& position, const Line& line) {
    return is_over(position, line) ? try_to_cross(position, line) : 0;
  }

 private:
  /// Hysteresis: a slow sway on the line, each step of which looks steady, is counted once.
  enum class Phase : std::uint8_t {
    /// It has never been well clear of the line, and crosses only in a way that no tremble would.
    began_at_line,
    /// It has been well clear since it began or last crossed.
    armed,
    /// It crosses again only by getting well clear.
    just_crossed,
  };

  bool is_over(const Position& position, const Line& line) const {
    return last_ && position.side * line.side(*last_) < 0;
  }

  bool may_cross(const Position& position, const Line& line) const {
    if (phase_ == Phase::armed || position.is_well_clear()) return true;
    if (phase_ == Phase::just_crossed || !position.is_beyond_noise()) return false;
    if (position.expected) return std::abs(position.depth - *position.expected) < small_miss;
    return position.depth + (std::abs(line.distance(*last_)) / position.height) > long_step;
  }

  /// A track that goes round an end of the line changes sides without a count.
  int try_to_cross(const Position& position, const Line& line) {
    if (!may_cross(position, line)) return 0;
    const Line path{*last_, first_over_.value_or(position.place)};
    const bool crosses = path.side(line.from) * path.side(line.to) <= 0;
    last_ = position.place;
    first_over_.reset();
    phase_ = crosses && !position.is_well_clear() ? Phase::just_crossed : Phase::armed;
    return crosses ? position.side : 0;
  }

  Phase phase_ = Phase::began_at_line;
  /// Where it last was on the side that it counts as being on.
  std::optional<Point> last_;
  /// Where a visit to the other side began that is not counted yet.
  std::optional<Point> first_over_;
};

/// What is kept of a track even after its end, since one that a filter hides for long may come back on the other side.
struct TrackSides {
  AnchorFilter filter;
  /// For each line.
  std::vector<Side> sides;
};

/// What may still count when a track ends: its last detection, and the last prediction since then that is not held.
struct LastSeen {
  Data region;
  std::optional<Anchor> detected;
  std::optional<Anchor> predicted;
};

struct State {
  PerTrack<TrackSides> tracks;
  OpenTracks<LastSeen> open;
  /// By line and direction.
  std::map<std::pair<std::size_t, int>, std::int64_t> counts;
};

/// Finds one frame's crossings.
class Counter {
 public:
  Counter(const Params& params, Call& call)
      : params_(params),
        call_(call),
        state_(state_of<State>(call)),
        lines_(lines_of(call.inputs[1].tensor())),
        margin_(params.number("margin")) {}

  List run() {
    for (const Data& entry : entries_of(call_.inputs[0]))
      if (has_appeared(entry)) see(entry);
    state_.open.end_absent(call_, [&](const LastSeen& last) { end(last); });
    return std::move(found_);
  }

 private:
  TrackSides& track_of(const Region& region) {
    TrackSides& track = state_.tracks.of(region, call_);
    track.sides.resize(lines_.size());
    return track;
  }

  void see(const Data& entry) {
    const Region& region = entry.region();
    TrackSides& track = track_of(region);
    if (region.first_box && region.age > 0 && !track.filter.has_detection()) {
      // With `lead`, predictions have come first, which were made from the same box.
      std::ranges::fill(track.sides, Side());
      advance(track, entry, first_sighting(region), call_.clock - *region.age);
    }
    const Anchor anchor = advance(track, entry, region, call_.clock);

    LastSeen& last = state_.open.of(region, call_);
    if (!anchor.held || last.region.empty()) last.region = entry;
    if (!anchor.predicted) {
      last.detected = anchor;
      last.predicted.reset();
    } else if (!anchor.held) {
      last.predicted = anchor;
    }
  }

  Anchor advance(TrackSides& track, const Data& entry, const Region& sighting, double clock) {
    const Anchor anchor = track.filter.see(sighting, params_, clock);
    for (std::size_t line = 0; line < lines_.size(); ++line)
      if (Side& side = track.sides[line]; !anchor.predicted || !side.is_known())
        count(entry, line, side.see(position_of(anchor, lines_[line], margin_), lines_[line]));
    return anchor;
  }

  void end(const LastSeen& last) {
    TrackSides& track = track_of(last.region.region());
    for (std::size_t line = 0; line < lines_.size(); ++line) {
      int direction = 0;
      for (const std::optional<Anchor>& anchor : {last.detected, last.predicted})
        if (anchor && direction == 0)
          direction = track.sides[line].end(position_of(*anchor, lines_[line], margin_), lines_[line]);
      count(last.region, line, direction);
    }
  }

  void count(const Data& region, std::size_t line, int direction) {
    if (direction == 0) return;
    found_.emplace_back(Record{{"region", region},
                               {"line", scalar(DType::i64, line)},
                               {"direction", scalar(DType::i64, direction)},
                               {"count", scalar(DType::i64, ++state_.counts[{line, direction}])}});
  }

  const Params& params_;
  const Call& call_;
  State& state_;
  std::vector<Line> lines_;
  double margin_;
  List found_;
};

void crossings(const Operation& operation, Call& call) {
  if (!call.inputs[0].empty()) call.outputs[0] = Counter(operation.params, call).run();
}

const bool added = add_kernel("native", {"crossings", crossings});

}
}
