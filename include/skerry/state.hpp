// Help for stateful kernels.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <unordered_map>
#include <vector>

#include "skerry/backend.hpp"

namespace SKERRY_API skerry {

namespace detail {
inline std::int64_t id_of(const Region& region) {
  if (!region.id) throw Error("a region has no id; put a track step before this one");
  return *region.id;
}
}

/// A `T` for each track, for a stateful kernel to keep in `Call::state`. So that a stream may run for ever, the tracks
/// that have been gone longest are forgotten.
template <class T>
class PerTrack {
 public:
  /// It remembers at least this many tracks beside those of the last two frames, and those that are
  /// within their `Region::lifetime`.
  explicit PerTrack(std::size_t remembered = 10'000) : remembered_(remembered) {}

  /// The value for the region's id, which starts as `T()`. It throws for a region without an id.
  T& of(const Region& region, const Call& call) {
    const std::int64_t id = detail::id_of(region);
    if (call.tick != tick_) forget_oldest(call.clock);
    tick_ = call.tick;
    Entry& entry = entries_[id];
    entry.seen = call.tick;
    entry.alive_until = call.clock + region.lifetime.value_or(-1);
    return entry.value;
  }

 private:
  struct Entry {
    T value{};
    std::int64_t seen = 0;
    double alive_until = 0;
  };

  /// Only once there are twice as many as it must keep, so that the cost for each track stays constant.
  void forget_oldest(double clock) {
    if (entries_.size() <= 2 * std::max(remembered_, kept_)) return;
    std::vector<std::int64_t> gone;
    for (const auto& [id, entry] : entries_)
      if (entry.seen != tick_) gone.push_back(entry.seen);
    if (gone.size() > remembered_) {
      const auto newest_forgotten = gone.begin() + static_cast<std::ptrdiff_t>(remembered_);
      std::ranges::nth_element(gone, newest_forgotten, std::greater());
      std::erase_if(entries_, [&](const auto& each) {
        return each.second.seen < *newest_forgotten && !(clock <= each.second.alive_until);
      });
    }
    kept_ = entries_.size();
  }

  std::size_t remembered_;
  std::size_t kept_ = 0;
  std::int64_t tick_ = 0;
  std::unordered_map<std::int64_t, Entry> entries_;
};

}  // namespace skerry
