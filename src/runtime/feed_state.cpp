#include "runtime/feed_state.hpp"

#include "runtime/frame_run.hpp"

namespace skerry {

void FeedState::begin_turn(Cell& cell) const {
  if (cell.queue.empty() || cell.queue.front().begun) return;
  Turn& head = cell.queue.front();
  const std::int64_t horizon = head.tick + head.lookahead;
  if (horizon >= ticks_ && !ended_) return;
  for (auto turn = cell.queue.begin(); turn != cell.queue.end() && turn->tick <= horizon; ++turn)
    if (!turn->ready) return;
  head.begun = true;
  head.run->post(head.island);
}

void FeedState::advance() {
  ++ticks_;
  for (auto& [name, cell] : cells_) begin_turn(cell);
}

void FeedState::pass_tick() {
  const std::scoped_lock lock(mutex);
  advance();
}

void FeedState::end() {
  const std::scoped_lock lock(mutex);
  ended_ = true;
  for (auto& [name, cell] : cells_) begin_turn(cell);
}

}
