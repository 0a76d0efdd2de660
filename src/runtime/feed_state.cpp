#include "runtime/feed_state.hpp"

#include <cmath>
#include <utility>

#include "runtime/frame_run.hpp"

namespace skerry {

void FeedState::begin_turn(Cell& cell) const {
  if (cell.queue.empty() || cell.queue.front().begun) return;
  Turn& head = cell.queue.front();
  if (!has_passed(head) && !ended_ && !flushing_) return;
  for (auto turn = cell.queue.begin(); turn != cell.queue.end() && head.sees(*turn); ++turn)
    if (!turn->ready) return;
  head.begun = true;
  head.run->post(head.island);
}

void FeedState::begin_turns() {
  for (auto& [name, cell] : cells_) begin_turn(cell);
}

double FeedState::clock_at(double time) const {
  constexpr double usual_interval = 1.0 / 30;
  if (!time_) return 0;
  const double interval = time - *time_;
  return clock_ + (interval > 0 && std::isfinite(interval) ? interval : usual_interval);
}

void FeedState::advance(double time) {
  clock_ = clock_at(time);
  time_ = time;
  ++ticks_;
  begin_turns();
}

void FeedState::pass_tick() {
  const std::scoped_lock lock(mutex);
  ++ticks_;
  begin_turns();
}

void FeedState::end() {
  const std::scoped_lock lock(mutex);
  ended_ = true;
  begin_turns();
}

void FeedState::flush() {
  const std::scoped_lock lock(mutex);
  flushing_ = true;
  begin_turns();
}

std::map<std::string, FeedState::Cell> FeedState::resume(const std::set<std::string>& kept) {
  const std::scoped_lock lock(mutex);
  flushing_ = false;
  std::map<std::string, Cell> others = std::exchange(cells_, {});
  for (const std::string& name : kept) cells_.insert(others.extract(name));
  return others;
}

}
