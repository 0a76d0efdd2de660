// The kernels of ops/paths.cpp.
#include <cmath>
#include <deque>

#include "backends/native/anchor_filter.hpp"
#include "backends/native/open_tracks.hpp"
#include "backends/native/scalar.hpp"
#include "backends/native/state.hpp"
#include "core/entries.hpp"
#include "ops/ground_plane.hpp"
#include "ops/zones.hpp"

namespace skerry {
namespace {

/// Where a track has lately been detected, oldest first.
class Path {
 public:
  struct Sample {
    Point place;
    double clock = 0;
  };

  /// It leaves out a box whose height has changed suddenly, and keeps just enough samples to span `seconds`.
  void see(const Region& region, const Params& params, double clock) {
    const Anchor anchor = filter_.see(region, params, clock);
    if (anchor.predicted || anchor.resized) return;
    samples_.push_back({anchor.place, clock});
    const double oldest = clock - params.number("seconds") + clock_tolerance;
    while (samples_.size() > most_samples || (samples_.size() > 2 && samples_[1].clock <= oldest)) samples_.pop_front();
  }

  const std::deque<Sample>& samples() const { return samples_; }

 private:
  static constexpr std::size_t most_samples = 2000;

  AnchorFilter filter_;
  std::deque<Sample> samples_;
};

/// Gives what `entry_for` makes of each track and its path, where it makes anything.
template <class Function>
void follow_paths(const Operation& operation, Call& call, const Function& entry_for) {
  if (call.inputs[0].empty()) return;
  auto& paths = state_of<OpenTracks<Path>>(call);
  List entries;
  for (const Data& track : entries_of(call.inputs[0])) {
    if (!has_appeared(track)) continue;
    Path& path = paths.of(track.region(), call);
    path.see(track.region(), operation.params, call.clock);
    if (Data entry = entry_for(track, path); !entry.empty()) entries.push_back(std::move(entry));
  }
  paths.end_absent(call);
  call.outputs[0] = std::move(entries);
}

/// The slope of a least-squares line through the places on the ground, over time. Adding up the steps between them
/// would make a box that trembles look fast.
std::optional<double> fitted_speed(const std::deque<Path::Sample>& samples, const GroundPlane& ground) {
  double mean_time = 0;
  for (const Path::Sample& sample : samples) mean_time += sample.clock - samples[0].clock;
  mean_time /= static_cast<double>(samples.size());
  std::complex<double> covariance;
  double variance = 0;
  for (const auto& [pixel, clock] : samples) {
    const std::optional<std::complex<double>> place = ground.place_of(pixel);
    if (!place) return std::nullopt;
    const double time = clock - samples[0].clock - mean_time;
    covariance += time * *place;
    variance += time * time;
  }
  const double speed = std::abs(covariance) / variance;
  return std::isfinite(speed) ? std::optional(speed) : std::nullopt;
}

void speed(const Operation& operation, Call& call) {
  const GroundPlane ground(call.inputs[1].tensor(), call.inputs[2].tensor());
  const double least_span = (operation.params.number("seconds") / 2) - clock_tolerance;
  follow_paths(operation, call, [&](const Data& track, const Path& path) -> Data {
    const std::deque<Path::Sample>& samples = path.samples();
    if (samples.empty() || samples.back().clock - samples.front().clock < least_span) return {};
    const std::optional<double> fitted = fitted_speed(samples, ground);
    if (!fitted) return {};
    return Record{{"region", track}, {"speed", scalar(DType::f32, *fitted)}};
  });
}

void trails(const Operation& operation, Call& call) {
  follow_paths(operation, call, [&](const Data& track, const Path& path) -> Data {
    Region region = track.region();
    region.points.clear();
    region.point_depths.clear();
    region.point_scores.clear();
    for (const Path::Sample& sample : path.samples())
      if (sample.clock < call.clock) region.points.push_back(sample.place);
    region.points.push_back(anchor_of(region, operation.params));
    return region;
  });
}

const bool added = add_kernel("native", {"speed", speed}) && add_kernel("native", {"trails", trails});

}
}
