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

namespace skerry {

class Job;

/// What the frames of one source share on one plan: the state of its stateful steps, which take them in order.
class Sequence {
 public:
  explicit Sequence(std::shared_ptr<const LoadedPlan> plan);

  const LoadedPlan& loaded() const { return *plan_; }

 private:
  friend class Job;
  struct Turns {
    std::any state;
    std::uint64_t next = 0;
    /// Frames that came before their turn.
    std::map<std::uint64_t, std::shared_ptr<Job>> early;
  };

  std::shared_ptr<const LoadedPlan> plan_;
  std::mutex mutex_;
  std::vector<Turns> turns_;
  std::uint64_t tickets_ = 0;
};

/// Is told of each piece of work that a job does, on the worker that did it.
using StepObserver = std::function<void(const Step& step, Clock::time_point start, Clock::duration length)>;

struct JobOptions {
  std::int64_t frame = 0;
  double time = 0;
  /// The time of this one frame matters more than that of all, so its kernels may use idle workers' cores.
  bool urgent = false;
  /// Once it is true, the remaining steps are passed over. It outlives the job's `done`.
  const std::atomic<bool>* cancelled = nullptr;
  StepObserver observer;
};

/// One frame on the workers. Each step is posted when its inputs are there. After an error the remaining steps still
/// take their turns, but do nothing, so that no later frame waits for them.
class Job : public std::enable_shared_from_this<Job> {
 public:
  /// Called once, with the outputs in the workspace unless there is an error or the job was cancelled.
  using Done = std::function<void(LoadedPlan::Lease, std::exception_ptr)>;

  Job(Workers& workers, std::shared_ptr<Sequence> sequence, std::span<const Data> inputs, JobOptions options);

  Workspace& workspace() { return *workspace_; }
  /// The jobs of one sequence are started in frame order.
  void start(Done done);

 private:
  struct ModelRun;

  bool passed_over() const { return failed_ || (options_.cancelled != nullptr && *options_.cancelled); }
  void fail_with(std::exception_ptr error);
  void make_ready(int step);
  void post(int step);
  void run_island(int step);
  void run_model(int step);
  std::vector<Item> items_of(int step);
  void finish(int step);

  Workers& workers_;
  std::shared_ptr<Sequence> sequence_;
  const LoadedPlan& loaded_;
  LoadedPlan::Lease workspace_;
  JobOptions options_;
  Done done_;
  std::uint64_t age_ = 0;
  std::uint64_t ticket_ = 0;

  /// For each step, the inputs that other steps are still to write.
  std::vector<std::atomic<int>> missing_;
  std::atomic<std::size_t> unfinished_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
};

}
