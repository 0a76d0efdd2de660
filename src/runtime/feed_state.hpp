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
// A step that looks two frames ahead runs at tick 4 once 5 and 6 are ready too, or the feed has ended.
#pragma once

#include <any>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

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
    int lookahead = 0;
    /// Its inputs are there, or never will be.
    bool ready = false;
    bool begun = false;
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

  /// The caller holds `mutex` for these three.
  Cell& cell(const std::string& name) { return cells_[name]; }
  /// Posts the island at the head of the queue, if it may run now.
  void begin_turn(Cell& cell) const;
  /// Counts a frame, which has joined its queues, as taken in.
  void advance();

  /// The tick of the next frame. Only the thread that starts frames may ask.
  std::int64_t ticks() const { return ticks_; }
  /// For a frame that failed before it had a plan.
  void pass_tick();
  /// No more frames will come, so nothing waits for them.
  void end();

  std::mutex mutex;
  /// For each slow branch, whether a frame is in it.
  std::vector<bool> occupied;

 private:
  std::map<std::string, Cell> cells_;
  std::int64_t ticks_ = 0;
  bool ended_ = false;
};

}
