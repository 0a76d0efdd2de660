// A job or a server that Python owns: how it is asked, stopped and waited for without Python's lock.
#pragma once

#include <mutex>
#include <set>

#include "binding.hpp"

namespace skerry::python {

/// What the job's threads have to say waits here for Python to take it, so that they never need its lock.
template <class Item>
class Mailbox {
 public:
  void add(Item item) {
    const std::scoped_lock lock(mutex_);
    if (waiting_.size() < 1000) waiting_.push_back(std::move(item));
  }
  std::vector<Item> take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(waiting_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<Item> waiting_;
};

class AnyRunning {
 public:
  AnyRunning() = default;
  AnyRunning(const AnyRunning&) = delete;
  AnyRunning& operator=(const AnyRunning&) = delete;
  virtual ~AnyRunning() = default;

  virtual std::string stats() const = 0;
  /// Never waits, since the collector may call it from anywhere, one of this job's own ops included.
  virtual void stop() = 0;
  /// After `stop`: whether the files are finished, and whether the steps that were running have ended too.
  bool wait_for_files(int patience) const { return is_ready(last_stats_, patience); }
  bool wait_for_steps(int patience) const { return is_ready(destroyed_, patience); }

  nb::list take_sink_failures() {
    nb::list errors;
    for (const std::exception_ptr& error : sink_failures_->take()) errors.append(exception_for(error));
    return errors;
  }

 protected:
  std::shared_ptr<Mailbox<std::exception_ptr>> sink_failures_ = std::make_shared<Mailbox<std::exception_ptr>>();
  std::shared_future<std::string> last_stats_;
  std::shared_future<void> destroyed_;

 private:
  /// A Python op never waits, since the job may be waiting for it.
  template <class T>
  static bool is_ready(const std::shared_future<T>& future, int patience) {
    if (!future.valid() || Callback::on_this_thread()) return true;
    return unlocked([&] { return future.wait_for(std::chrono::milliseconds(patience)) == std::future_status::ready; });
  }
};

/// For stopping the jobs that outlive the interpreter. Python's lock guards it.
inline std::set<AnyRunning*>& running_jobs() {
  static auto* const all = new std::set<AnyRunning*>;
  return *all;
}

/// `Owned` is `Job` or `Server`.
template <class Owned>
class Running : public AnyRunning {
 public:
  ~Running() override { Running::stop(); }

  std::string stats() const final {
    if (job_) return with_job([](const Owned& job) { return job.stats().json(); });
    return unlocked([&] { return last_stats_.get(); });
  }

  void stop() final {
    if (running_jobs().erase(this) == 0) return;
    job_->stop();
    const auto stats = std::make_shared<std::promise<std::string>>();
    last_stats_ = stats->get_future();
    destroyed_ = in_background([job = std::move(job_), stats, failures = sink_failures_]() mutable {
      try {
        job->wait();
      } catch (...) {
        failures->add(std::current_exception());
      }
      stats->set_value(job->stats().json());
      job.reset();
    });
  }

 protected:
  template <class... Arguments>
  void start(Arguments&&... arguments) {
    job_ = unlocked([&] { return std::make_shared<Owned>(std::forward<Arguments>(arguments)...); });
    running_jobs().insert(this);
  }

  /// Another thread may stop the job meanwhile, and this one then destroys it, which must not hold Python's lock.
  template <class Work>
  std::invoke_result_t<Work, Owned&> with_job(const Work& work) const {
    std::shared_ptr<Owned> shared = job_;
    return unlocked([&] { return work(*std::exchange(shared, nullptr)); });
  }

  /// Null once it is stopped.
  std::shared_ptr<Owned> job_;
};

}  // namespace skerry::python
