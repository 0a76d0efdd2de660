#include "runtime/request_pool.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/fail.hpp"
#include "runtime/insist.hpp"

namespace skerry {
namespace {

bool stackable(const Item& a, const Item& b) {
  return std::ranges::equal(a.inputs, b.inputs, {}, &Tensor::shape, &Tensor::shape);
}

/// Whether the items' tensors for an input follow one another in one buffer, as a device leaves a frame's regions.
bool lie_stacked(const std::vector<Item>& items, std::size_t input) {
  // Engines expect of a device's memory the alignment that its driver gives.
  constexpr std::uintptr_t alignment = 256;
  const Tensor& first = items[0].inputs[input];
  if (first.space().is_device() && reinterpret_cast<std::uintptr_t>(first.address()) % alignment != 0) return false;
  const auto has_gap = [&](const Item& earlier, const Item& later) {
    const Tensor& a = earlier.inputs[input];
    const Tensor& b = later.inputs[input];
    return !a.owner() || a.owner() != b.owner() || a.address() + a.bytes() != b.address();
  };
  return std::ranges::adjacent_find(items, has_gap) == items.end();
}

std::vector<Tensor> stacked(const std::vector<Item>& items) {
  std::vector<Tensor> inputs;
  for (std::size_t input = 0; input < items[0].inputs.size(); ++input) {
    const Tensor& first = items[0].inputs[input];
    Shape shape = first.shape();
    // A lone item need have no axis.
    if (items.size() > 1) shape[0] *= std::ssize(items);
    if (lie_stacked(items, input)) {
      inputs.push_back(Tensor::view(first.dtype(), shape, first.address(), {}, first.owner(), first.space()));
      continue;
    }
    const Tensor& whole = inputs.emplace_back(first.dtype(), shape, first.space());
    for (std::byte* next = whole.address(); const Item& item : items) {
      item.inputs[input].copy_to(Tensor::view(first.dtype(), first.shape(), next, {}, {}, first.space()));
      next += first.bytes();
    }
  }
  return inputs;
}

std::vector<std::vector<Tensor>> unstacked(std::vector<Tensor> outputs, std::int64_t count) {
  if (count == 1) return {std::move(outputs)};
  std::vector<std::vector<Tensor>> items(count);
  for (const Tensor& whole : outputs) {
    if (whole.shape().empty() || whole.shape()[0] % count != 0)
      fail("an output of shape {} does not follow the batch of {}; set `batch: 1`", to_string(whole.shape()), count);
    const std::int64_t rows = whole.shape()[0] / count;
    for (std::int64_t item = 0; item < count; ++item) items[item].push_back(whole.slice(item * rows, rows));
  }
  return items;
}

}

/// Items on a request, which goes back to the pool with the lease, whatever throws.
class RequestPool::Batch : public std::enable_shared_from_this<Batch> {
 public:
  Batch(std::shared_ptr<RequestPool> pool, Request* request, std::uint64_t age, std::vector<Item>&& items)
      : pool_(std::move(pool)), lease_(request, {pool_.get()}), age_(age), items_(std::move(items)) {}

  void run() {
    try {
      if (!std::ranges::all_of(items_, [](const Item& item) { return item.abandoned(); })) {
        inputs_ = stacked(items_);
        lease_->bind(*inputs_);
        if (pool_->settings_.async) return start();
        lease_->run();
      }
    } catch (...) {
      return finish(std::current_exception());
    }
    finish(nullptr);
  }

 private:
  struct GiveBack {
    RequestPool* pool;
    void operator()(Request* request) const { pool->give_back(request); }
  };

  /// The engine's thread only hands over to a worker. It keeps no share in the batch, for it must not be the one that
  /// destroys the request which is calling it.
  void start() {
    running_ = shared_from_this();
    try {
      lease_->start([this](const std::exception_ptr& error) {
        Workers& workers = pool_->workers_;
        const std::uint64_t age = age_;
        workers.post(age, [batch = std::move(running_), error] { batch->finish(error); });
      });
    } catch (...) {
      running_.reset();
      throw;
    }
  }

  void finish(std::exception_ptr error) {
    std::vector<std::vector<Tensor>> outputs;
    try {
      if (!error && inputs_) outputs = unstacked(lease_->outputs(), std::ssize(items_));
    } catch (...) {
      error = std::current_exception();
    }
    const Clock::duration share = (Clock::now() - start_) / std::ssize(items_);
    lease_.reset();
    inputs_.reset();
    for (std::size_t index = 0; index < items_.size(); ++index) {
      items_[index].inputs.clear();
      items_[index].done(outputs.empty() ? std::vector<Tensor>() : std::move(outputs[index]), error,
                         start_ + (share * static_cast<int>(index)), share);
    }
  }

  std::shared_ptr<RequestPool> pool_;
  std::unique_ptr<Request, GiveBack> lease_;
  std::uint64_t age_;
  std::vector<Item> items_;
  /// Set once the batch is bound.
  std::optional<std::vector<Tensor>> inputs_;
  std::shared_ptr<Batch> running_;
  Clock::time_point start_ = Clock::now();
};

RequestPool::RequestPool(Workers& workers, std::unique_ptr<CompiledNetwork> network, PoolSettings settings)
    : workers_(workers), network_(std::move(network)), settings_(settings) {
  settings_.async = settings.async && network_->can_start();
  for (int count = 0; count < settings.requests; ++count)
    idle_.push_back(requests_.emplace_back(network_->make_request()).get());
}

void RequestPool::expect() {
  const std::scoped_lock lock(mutex_);
  ++expected_;
}

void RequestPool::submit(std::uint64_t age, std::vector<Item> items) {
  const Clock::time_point deadline = Clock::now() + batch_wait;
  const std::scoped_lock lock(mutex_);
  --expected_;
  for (Item& item : items) {
    Queued queued{std::move(item), deadline};
    insist([&] { queue_.emplace(age, std::move(queued)); });
  }
  dispatch();
}

void RequestPool::give_back(Request* request) {
  const std::scoped_lock lock(mutex_);
  idle_.push_back(request);
  dispatch();
}

/// Posts a task for each batch that can start. The caller holds the mutex.
void RequestPool::dispatch() {
  const auto batch = static_cast<std::size_t>(settings_.batch);
  while (claims_ < idle_.size() && claims_ * batch < queue_.size()) {
    const auto& [age, first] = *std::next(queue_.begin(), static_cast<std::ptrdiff_t>(claims_ * batch));
    if ((claims_ + 1) * batch > queue_.size() && expected_ > 0 && Clock::now() < first.deadline) {
      if (std::exchange(timer_set_, true)) return;
      return workers_.post_at(first.deadline, [self = shared_from_this()] {
        const std::scoped_lock lock(self->mutex_);
        self->timer_set_ = false;
        self->dispatch();
      });
    }
    ++claims_;
    workers_.post(age, [self = shared_from_this()] { self->run_next(); });
  }
}

void RequestPool::run_next() {
  std::unique_lock lock(mutex_);
  --claims_;
  if (queue_.empty()) return;
  const std::uint64_t age = queue_.begin()->first;
  std::vector<Item> items;
  insist([&] { items.reserve(std::min<std::size_t>(settings_.batch, queue_.size())); });
  while (!queue_.empty() && std::ssize(items) < settings_.batch &&
         (items.empty() || stackable(items[0], queue_.begin()->second.item)))
    items.push_back(std::move(queue_.extract(queue_.begin()).mapped().item));
  Request* request = idle_.back();
  idle_.pop_back();
  lock.unlock();
  insist([&] { return std::make_shared<Batch>(shared_from_this(), request, age, std::move(items)); })->run();
}

}
