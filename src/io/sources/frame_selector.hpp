#pragma once

#include <optional>

#include "core/demand.hpp"
#include "skerry/files.hpp"

namespace skerry::io {

/// A clock that goes back by more than this has started again. Less is a stray timestamp.
inline constexpr double seam_seconds = 0.5;

/// Refuses a `start`, `end` or `rate` that makes no sense.
void check_selection(const OpenOptions& options);

/// Chooses among a source's frames by `start`, `end`, `rate` and `keyframes`. It must see them in order. A copy can run
/// ahead, to learn what will be chosen.
class FrameSelector {
 public:
  enum class Choice : std::uint8_t { leave_out, take, take_without_pixels, end };

  explicit FrameSelector(const OpenOptions& options);

  Choice next(double time, bool key);
  void set_demand(const Demand& demand) { demand_ = demand; }

  /// Whether it may leave frames out.
  bool is_partial() const;
  bool needs_all_pixels() const { return !is_partial() && demand_.needs_all(); }
  bool keyframes() const { return keyframes_; }
  /// The timestamp before which it leaves out every frame from now on.
  double idle_until() const { return origin_ + due_; }

  /// The whole source's info, as it is for the chosen frames.
  SourceInfo applied_to(SourceInfo info) const;
  /// For a source that has ended with frames, of which none was chosen.
  [[noreturn]] void fail_empty() const;

 private:
  double start_;
  double end_;
  double rate_;
  bool keyframes_;
  Demand demand_;

  /// The timestamp that counts as 0.
  double origin_ = 0;
  std::optional<double> last_time_;
  double interval_ = 0;
  /// The next frame to be taken is the first from here on.
  double due_;
};

}
