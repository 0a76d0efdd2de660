#pragma once

#include <any>
#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/loaded_plan.hpp"
#include "runtime/request_pool.hpp"
#include "runtime/workers.hpp"
#include "skerry/stream.hpp"

namespace skerry {

class Job;

/// What the frames of one source share on one plan: the state of its stateful steps, which take them in order.
class Sequence {
 public:
  explicit Sequence(std::shared_ptr<const LoadedPlan> plan);

  const LoadedPlan& loaded() const { return *plan_; }

 private:
  friend class Job;
  struct Memory {
    std::any state;
    /// The ticket whose turn it is, and the frames that came before theirs.
    std::uint64_t next = 0;
    std::map<std::uint64_t, std::shared_ptr<Job>> early;
    /// For a step that reads a slow branch: its latest value, and an error that no frame has reported yet.
    Data latest;
    std::exception_ptr error;
  };

  std::shared_ptr<const LoadedPlan> plan_;
  std::mutex mutex_;
  std::vector<Memory> steps_;
  /// For each slow branch, whether a frame is in it.
  std::vector<bool> occupied_;
  std::uint64_t tickets_ = 0;
};

/// Is told of each piece of work that a job does, on the worker that did it.
using StepObserver = std::function<void(const Step& step, Clock::time_point start, Clock::duration length)>;

struct JobOptions {
  std::int64_t frame = 0;
  double time = 0;
  /// The time of this one frame matters more than that of all, so its kernels may use idle workers' cores.
  bool urgent = false;
  /// No frame comes after it, so it waits for its slow branches.
  bool only = false;
  /// Once it is true, the remaining steps are passed over. It lives until the job has ended.
  const std::atomic<bool>* cancelled = nullptr;
  StepObserver observer;
  /// Is told of each run of a model, but for the feed. An exception fails the frame.
  std::function<void(ModelActivity)> model_observer;
};

/// One frame on the workers. Each step is posted when its inputs are there. After an error the remaining steps still
/// take their turns, but do nothing, so that no later frame waits for them.
class Job : public std::enable_shared_from_this<Job> {
 public:
  /// Called once, with the outputs in the workspace unless there is an error or the job was cancelled. It must not
  /// throw.
  using Done = std::function<void(const Workspace&, std::exception_ptr)>;

  Job(Workers& workers, std::shared_ptr<Sequence> sequence, std::span<const Data> inputs, JobOptions options);

  Workspace& workspace() { return *workspace_; }
  /// The jobs of one sequence are started in frame order. `ended` follows `done`, when the slow branches have finished
  /// too and the job holds no more data.
  void start(Done done, std::function<void()> ended);

 private:
  struct ModelRun;
  /// This frame's way through one branch of the plan.
  struct Branch {
    bool entered = true;
    std::atomic<int> unfinished = 0;
    std::atomic<bool> failed = false;
    std::exception_ptr error;
  };

  const Step& planned(int step) const { return loaded_.plan().steps[step]; }
  int branch_of(int step) const { return options_.only ? 0 : planned(step).branch; }
  bool reads_latest(int step) const { return !options_.only && planned(step).latest_of != 0; }
  /// A slow branch holds one frame at a time, so only the main one needs turns.
  bool takes_turns(int step) const { return planned(step).stateful && branch_of(step) == 0; }
  bool passed_over(int step) const;
  void fail_with(int step, std::exception_ptr error);

  void enter_branches();
  void make_ready(int step);
  void post(int step);
  void run_island(int step);
  void run_model(int step);
  std::vector<Item> items_of(int step);
  void show_model_run(int step, std::size_t entry, std::span<const Tensor> outputs) const;
  void take_latest(int step);
  void finish(int step);
  void leave(int branch);

  Workers& workers_;
  std::shared_ptr<Sequence> sequence_;
  const LoadedPlan& loaded_;
  LoadedPlan::Lease workspace_;
  JobOptions options_;
  Done done_;
  std::function<void()> ended_;
  std::uint64_t age_ = 0;
  std::uint64_t ticket_ = 0;

  /// For each step, the inputs that other steps are still to write.
  std::vector<std::atomic<int>> missing_;
  std::vector<Branch> branches_;
  std::atomic<int> open_branches_ = 0;
};

}
