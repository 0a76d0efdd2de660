#pragma once

#include <functional>
#include <optional>

#include "core/demand.hpp"
#include "skerry/files.hpp"

namespace skerry::io {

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
  /// Says whether a step forward between two timestamps is a jump of the clock. Without it, only a step back is.
  void set_jump_test(std::function<bool(double from, double to)> test) { is_jump_ = std::move(test); }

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
  std::function<bool(double, double)> is_jump_;

  /// The timestamp that counts as 0.
  double origin_ = 0;
  std::optional<double> last_time_;
  double interval_ = 0;
  /// The next frame to be taken is the first from here on.
  double due_;
};

}
