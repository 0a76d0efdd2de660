#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/engine.hpp"
#include "core/plan.hpp"
#include "runtime/workers.hpp"

namespace skerry {

/// One run of a model on one frame or region.
struct Item {
  std::vector<Tensor> inputs;
  /// Called once, on a worker, with the outputs or an error, and with this item's share of its batch's time.
  std::function<void(std::vector<Tensor>, std::exception_ptr, Clock::time_point start, Clock::duration share)> done;
  /// Whether nobody waits for it any more. It is then done without a run, and without outputs.
  std::function<bool()> abandoned;
};

/// A compiled model's requests, for any engine. It gathers items into batches, and gives a worker a batch only when a
/// request is free for it, so no worker ever waits for one.
class RequestPool : public std::enable_shared_from_this<RequestPool> {
 public:
  /// The longest that a short batch waits for the items of other frames.
  static constexpr auto batch_wait = std::chrono::milliseconds(3);

  RequestPool(Workers& workers, std::unique_ptr<CompiledNetwork> network, PoolSettings settings);

  /// Announces a later `submit`. A short batch waits only while one is due.
  void expect();
  /// The items of the frame with the number `age`, which may be none.
  void submit(std::uint64_t age, std::vector<Item> items);

 private:
  struct Queued {
    Item item;
    Clock::time_point deadline;
  };
  class Batch;

  void dispatch();
  void run_next();
  void give_back(Request* request);

  Workers& workers_;
  std::unique_ptr<CompiledNetwork> network_;
  PoolSettings settings_;
  std::vector<std::unique_ptr<Request>> requests_;

  std::mutex mutex_;
  std::vector<Request*> idle_;
  std::multimap<std::uint64_t, Queued> queue_;
  /// Tasks that are posted and have not begun. Each has a claim on an idle request.
  std::size_t claims_ = 0;
  int expected_ = 0;
  bool timer_set_ = false;
};

}
