#include "job/handoff.hpp"

#include <utility>

namespace skerry::job {

bool Handoff::Giver::give(Result result) {
  std::unique_lock lock(handoff_.mutex_);
  if (cancelled_) return false;
  result_ = std::move(result);
  handoff_.offers_.push_back(this);
  handoff_.offered_.notify_one();
  taken_.wait(lock, [&] { return !result_ || cancelled_; });
  const std::optional<Result> untaken = std::exchange(result_, {});
  lock.unlock();
  return !untaken;
}

void Handoff::Giver::await_demand() {
  std::unique_lock lock(handoff_.mutex_);
  handoff_.demanded_.wait(lock, [&] { return cancelled_ || handoff_.demands_ > served_by_; });
}

void Handoff::Giver::cancel() {
  const std::scoped_lock lock(handoff_.mutex_);
  cancelled_ = true;
  std::erase(handoff_.offers_, this);
  taken_.notify_one();
  handoff_.demanded_.notify_all();
}

std::uint64_t Handoff::wakes() const {
  const std::scoped_lock lock(mutex_);
  return wakes_;
}

std::optional<Result> Handoff::take(Clock::time_point deadline, std::uint64_t wakes) {
  std::unique_lock lock(mutex_);
  const std::uint64_t demand = ++demands_;
  demanded_.notify_all();
  offered_.wait_until(lock, deadline, [&] { return !offers_.empty() || wakes_ != wakes; });
  if (offers_.empty()) return std::nullopt;
  Giver& giver = *offers_.front();
  offers_.pop_front();
  statistics_.add_result(*giver.result_);
  giver.served_by_ = demand;
  giver.taken_.notify_one();
  return std::exchange(giver.result_, {});
}

void Handoff::wake() {
  const std::scoped_lock lock(mutex_);
  ++wakes_;
  offered_.notify_all();
}

}
