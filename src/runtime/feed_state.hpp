// What a feed remembers from frame to frame, and the order in which its frames get at that.
//
// Each frame that a feed takes in has a tick: 0, 1, 2 and so on. Each step with state has a cell, which the plans of
// all formats share. A frame joins the queue of each cell when it starts, and its island runs when it is ready and at
// the head:
//
//   cell of `tracks`:   [tick 4: running] [tick 5: detector not done] [tick 6: ready]
//
// Tick 6 waits for 5, though its own boxes came first. A frame that has failed still takes its turn, and does nothing.
// In a cycle the read begins the turn and the write ends it, so the next frame's read waits for this frame's write.
// A step that looks two frames ahead runs at tick 4 once 5 and 6 are ready too, or the feed has ended. One that looks
// some seconds ahead also waits for the first frame beyond those, since only that shows that it has them all.
#pragma once

#include <any>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/plan.hpp"
#include "skerry/data.hpp"

namespace skerry {

class FrameRun;

class FeedState {
 public:
  /// One frame's place in a cell's queue.
  struct Turn {
    std::shared_ptr<FrameRun> run;
    int island = 0;
    std::int64_t tick = 0;
    double clock = 0;
    Lookahead lookahead;
    /// Its inputs are there, or never will be.
    bool ready = false;
    bool begun = false;

    bool sees(const Turn& later) const { return lookahead.reaches(later.tick - tick, later.clock - clock); }
  };
  using Turns = std::list<Turn>;

  struct Cell {
    /// Belongs to the frame whose turn has begun. The rest is guarded by `mutex`.
    std::any state;
    Turns queue;
    /// For a step that reads a slow branch: its newest value, and an error that no frame has reported yet.
    Data newest;
    std::exception_ptr error;
  };

  /// The caller holds `mutex` for these four.
  Cell& cell(const std::string& name) { return cells_[name]; }
  /// Posts the island at the head of the queue, if it may run now.
  void begin_turn(Cell& cell) const;
  /// Counts a frame, which has joined its queues, as taken in.
  void advance(double time);
  /// Whether the feed has ended within the turn's reach.
  bool ends_within(const Turn& turn) const { return ended_ && !has_passed(turn); }

  /// The tick of the next frame. Only the thread that starts frames may ask this and the next two.
  std::int64_t ticks() const { return ticks_; }
  /// The `Call::clock` of the latest frame, and what it would be for a next frame with this timestamp.
  double clock() const { return clock_; }
  double clock_at(double time) const;
  /// For a frame that failed before it had a plan.
  void pass_tick();
  /// No more frames will come, so nothing waits for them.
  void end();
  /// The same for the frames so far, though more will come after `resume`.
  void flush();
  /// Once no frame is in flight. It keeps only these cells, and returns the others, to be freed outside any lock.
  std::map<std::string, Cell> resume(const std::set<std::string>& kept);

  std::mutex mutex;
  /// For each slow branch, whether a frame is in it.
  std::vector<bool> occupied;

 private:
  /// Whether all the frames that the turn sees have been taken in.
  bool has_passed(const Turn& turn) const { return !turn.lookahead.reaches(ticks_ - turn.tick, clock_ - turn.clock); }
  void begin_turns();

  std::map<std::string, Cell> cells_;
  std::int64_t ticks_ = 0;
  /// Of the latest frame that had a plan.
  std::optional<double> time_;
  double clock_ = 0;
  bool ended_ = false;
  bool flushing_ = false;
};

}
