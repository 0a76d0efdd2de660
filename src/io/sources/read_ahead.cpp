#include "io/sources/read_ahead.hpp"

namespace skerry::io {
namespace {

/// With fewer, one large picture leaves the other threads idle.
constexpr std::size_t frames_per_thread = 3;

}

ReadAhead::ReadAhead(std::size_t count, int threads, std::function<Frame(std::size_t)> make)
    : count_(count), window_(frames_per_thread * threads), make_(std::move(make)) {
  for (int i = 0; i < threads; ++i) threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

void ReadAhead::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return frames_.size() < window_; }) && !stop.stop_requested() &&
         started_ < count_) {
    std::optional<Frame>& place = frames_.emplace_back();
    const std::size_t index = started_++;
    lock.unlock();
    Frame frame = make_(index);
    lock.lock();
    place = std::move(frame);
    changed_.notify_all();
  }
}

Frame ReadAhead::next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !frames_.empty() && frames_.front().has_value(); });
  Frame frame = std::move(frames_.front()).value_or(Frame());
  frames_.pop_front();
  changed_.notify_all();
  return frame;
}

}
