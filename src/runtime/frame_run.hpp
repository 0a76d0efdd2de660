#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/feed_state.hpp"
#include "runtime/loaded_plan.hpp"
#include "runtime/request_pool.hpp"
#include "runtime/workers.hpp"
#include "skerry/stream.hpp"

namespace skerry {

struct FrameOptions {
  FrameStamp stamp;
  /// The time of this one frame matters more than that of all, so its kernels may use idle workers' cores.
  bool urgent = false;
  /// No frame comes after it, so it waits for its slow branches.
  bool only = false;
  /// It is from a file, so its steps may wait for later frames.
  bool looks_ahead = false;
  /// Its file's reader goes on to decode the next frame, so an idle worker does not mean an idle core.
  bool decoder_busy = false;
  /// Once it is true, the remaining islands do nothing. It lives until the run has ended.
  const std::atomic<bool>* cancelled = nullptr;
  /// Is told of each piece of work, on the worker that did it.
  std::function<void(const PlannedIsland& island, Clock::time_point start, Clock::duration length)> observer;
  /// Is told of each run of a model, but for the feed. An exception fails the frame.
  std::function<void(ModelActivity)> model_observer;
  NoteListener note;
  /// If it is set, only the islands that it marks run. It lives until the run has ended.
  const std::vector<bool>* islands = nullptr;
  /// Its islands go before those of older frames. The caller must bound such work, or it starves them.
  bool goes_first = false;
};

/// One frame on the workers. Each island is posted when its inputs are there.
///
/// After an error, the islands that depend on the failed one do nothing, and all others still run. So neither the error
/// that a frame reports nor the state that it leaves depends on which thread was quicker.
class FrameRun : public std::enable_shared_from_this<FrameRun> {
 public:
  /// Called once, with the outputs in the workspace unless there is an error or the run was cancelled. It must not
  /// throw.
  using Done = std::function<void(const Workspace&, std::exception_ptr)>;

  /// Takes all the memory that `start` needs, and changes nothing that other frames see.
  FrameRun(Workers& workers, std::shared_ptr<const LoadedPlan> plan, std::shared_ptr<FeedState> feed,
           std::span<const Data> inputs, FrameOptions options);

  Workspace& workspace() { return *workspace_; }
  /// The runs of one feed are started in frame order. `ended` follows `done`, when the slow branches have finished too
  /// and the run holds no more data.
  void start(Done done, std::function<void()> ended);
  /// Starts a run that is its feed's only one, and waits for its end. `use` is called as `done` is, unless there is an
  /// error. That is thrown here, as is one of `use`.
  void run_to_end(const std::function<void(const Workspace&)>& use);
  /// Hands an island to the workers.
  void post(int island);

 private:
  struct ModelRun;
  /// This frame's way through one branch of the plan.
  struct Branch {
    bool entered = true;
    std::atomic<int> unfinished = 0;
    /// Of the earliest island and entry that failed, under `errors_mutex_`.
    std::exception_ptr error;
    std::pair<int, std::size_t> error_at;
  };
  struct Progress {
    /// The inputs that other islands are still to write.
    std::atomic<int> missing = 0;
    /// It has failed, or something that it depends on has.
    std::atomic<bool> failed = false;
    /// For an island with state.
    FeedState::Cell* cell = nullptr;
    FeedState::Turns::iterator turn;
    /// What a slow branch's value has replaced. It is freed outside the lock, since freeing a user's object may wait.
    std::optional<Data> outdated;
  };

  const PlannedIsland& planned(int island) const { return plan_->plan().islands[island]; }
  bool runs(int island) const { return options_.islands == nullptr || (*options_.islands)[island]; }
  int branch_of(int island) const { return options_.only ? 0 : planned(island).branch; }
  bool reads_slow_branch(int island) const { return !options_.only && planned(island).latest_of != 0; }
  bool waits_for_turn(int island) const;
  bool cancelled() const { return options_.cancelled != nullptr && *options_.cancelled; }
  std::exception_ptr blamed(int island, const std::exception_ptr& error) const;
  void fail_with(int island, const std::exception_ptr& error, std::size_t entry = 0);

  void join_feed();
  void take_newest(int island);
  void make_ready(int island);
  void run_island(int island);
  void run_kernels(int island);
  std::vector<LaterFrame> later_frames(int island, std::vector<std::vector<Data>>& storage) const;
  bool is_last(int island) const;
  void run_model(int island);
  std::vector<Item> items_of(int island);
  void show_model_run(int island, std::size_t entry, std::span<const Tensor> outputs) const;
  void finish(int island);
  void publish(int branch);
  void leave(int branch);

  Workers& workers_;
  std::shared_ptr<const LoadedPlan> plan_;
  std::shared_ptr<FeedState> feed_;
  LoadedPlan::Lease workspace_;
  FrameOptions options_;
  Done done_;
  std::function<void()> ended_;
  std::uint64_t age_ = 0;

  std::vector<Progress> progress_;
  /// Until `start` moves them to their cells.
  FeedState::Turns turns_;
  std::vector<Branch> branches_;
  std::atomic<int> open_branches_ = 1;
  std::mutex errors_mutex_;
};

}
