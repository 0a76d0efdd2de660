#include "runtime/paired_source.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "core/fail.hpp"
#include "runtime/workers.hpp"

namespace skerry {
namespace {

constexpr std::size_t frames_kept = 4;
constexpr double farthest_seconds = 1;
/// Short enough that the leading camera is still read at its own pace.
constexpr auto longest_wait = std::chrono::milliseconds(20);
constexpr auto patience = std::chrono::milliseconds(300);

/// Cameras count from their own starts, so the time of day is what they share.
double moment(const Frame& frame) { return frame.utc != 0 ? frame.utc : frame.time; }

}

struct PairedSource::Shared {
  void read() {
    try {
      while (std::optional<Frame> frame = source->read()) {
        const std::scoped_lock lock(mutex);
        if (abandoned) break;
        recent.push_back(std::move(*frame));
        if (recent.size() > frames_kept) recent.pop_front();
        changed.notify_all();
      }
    } catch (...) {
      error = std::current_exception();
    }
    const std::scoped_lock lock(mutex);
    ended = true;
    changed.notify_all();
  }

  std::shared_ptr<Source> source;
  std::thread thread;
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Frame> recent;
  std::exception_ptr error;
  bool ended = false;
  bool abandoned = false;
};

PairedSource::PairedSource(std::shared_ptr<Source> source, Frame first) : shared_(std::make_shared<Shared>()) {
  shared_->source = std::move(source);
  shared_->recent.push_back(std::move(first));
  shared_->thread = start_thread("skerry paired", [shared = shared_] { shared->read(); });
}

PairedSource::~PairedSource() {
  shared_->source->cancel();
  std::unique_lock lock(shared_->mutex);
  shared_->abandoned = true;
  const bool ended = shared_->changed.wait_for(lock, patience, [&] { return shared_->ended; });
  lock.unlock();
  if (ended) {
    shared_->thread.join();
  } else {
    shared_->thread.detach();
  }
}

std::optional<Frame> PairedSource::nearest(const Frame& leading) {
  const double wanted = moment(leading);
  std::deque<Frame>& recent = shared_->recent;
  std::unique_lock lock(shared_->mutex);
  const double last = moment(recent.back());
  const double interval = recent.size() > 1 ? last - moment(recent[recent.size() - 2]) : wanted - last;
  // Its next frame is due, and would be nearer than the last.
  if (wanted - last > interval / 2 && wanted - last < 2 * interval)
    shared_->changed.wait_for(lock, longest_wait, [&] { return shared_->ended || moment(recent.back()) != last; });
  if (shared_->ended && shared_->error) std::rethrow_exception(shared_->error);
  if (shared_->ended && wanted - moment(recent.back()) > interval / 2) return std::nullopt;

  const auto distance = [&](const Frame& frame) { return std::abs(moment(frame) - wanted); };
  const Frame& best = *std::ranges::min_element(recent, {}, distance);
  if (distance(best) <= farthest_seconds) return best;
  return Frame{
      .error = std::make_exception_ptr(Error(fmt::format("'{}' has no frame within {} s of this one; check that source",
                                                         shared_->source->info().name, farthest_seconds)))};
}

}
