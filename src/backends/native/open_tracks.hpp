// What a kernel keeps for each track until that track has ended.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "core/kernel_table.hpp"
#include "skerry/state.hpp"

namespace skerry {

/// Whether an entry is a region that has been detected by now. With `lead`, a track is given before it has.
inline bool has_appeared(const Data& entry) { return !unusable(entry) && entry.region().age.value_or(0) >= 0; }

/// A `T` for each track. Where `PerTrack` remembers many that have gone, this drops each one as it ends: once it has
/// been absent for longer than its `Region::lifetime`.
template <class T>
class OpenTracks {
 public:
  /// The value for the region's id, which starts as `T()`. The track is present on this frame.
  T& of(const Region& region, const Call& call) {
    Entry& entry = entries_[detail::id_of(region)];
    entry.tick = call.tick;
    entry.lifetime = region.lifetime.value_or(default_lifetime);
    entry.absent_since.reset();
    return entry.value;
  }

  /// Call it after `of`, and not for a skipped list: there nobody looked. `ended` gets the values in order of id.
  template <class Function>
  void end_absent(const Call& call, const Function& ended) {
    for (auto each = entries_.begin(); each != entries_.end();) {
      Entry& entry = each->second;
      if (entry.tick != call.tick && !entry.absent_since) entry.absent_since = call.clock;
      if (!entry.absent_since || call.clock - *entry.absent_since <= entry.lifetime) {
        ++each;
        continue;
      }
      ended(entry.value);
      each = entries_.erase(each);
    }
  }
  void end_absent(const Call& call) {
    end_absent(call, [](const T& /*value*/) {});
  }

  template <class Function>
  void end_all(const Function& ended) {
    for (auto& [id, entry] : entries_) ended(entry.value);
    entries_.clear();
  }

 private:
  static constexpr float default_lifetime = 1;

  struct Entry {
    T value{};
    std::int64_t tick = 0;
    float lifetime = 0;
    std::optional<double> absent_since;
  };

  std::map<std::int64_t, Entry> entries_;
};

}
