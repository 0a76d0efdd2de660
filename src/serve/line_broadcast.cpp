#include "serve/line_broadcast.hpp"

#include <algorithm>

namespace skerry::serve {
namespace {

constexpr std::size_t backlog_bytes = std::size_t{4} << 20;
/// A listener that stalls holds on to its batch.
constexpr std::size_t batch_bytes = std::size_t{64} << 10;

}

LineBroadcast::Listener::Listener(LineBroadcast& broadcast) : broadcast_(broadcast) {
  const std::scoped_lock lock(broadcast.mutex_);
  ++broadcast.listeners_;
  next_ = broadcast.first_ + std::ssize(broadcast.backlog_);
}

LineBroadcast::Listener::~Listener() { --broadcast_.listeners_; }

LineBroadcast::Batch LineBroadcast::Listener::next(std::chrono::nanoseconds patience) {
  LineBroadcast& all = broadcast_;
  const auto has_more = [&] { return next_ < all.first_ + std::ssize(all.backlog_); };
  std::unique_lock lock(all.mutex_);
  all.changed_.wait_for(lock, patience, [&] { return all.ended_ || has_more(); });
  Batch batch{.missed = std::max<std::int64_t>(all.first_ - next_, 0)};
  next_ += batch.missed;
  for (std::size_t bytes = 0; has_more() && bytes < batch_bytes; ++next_)
    bytes += batch.lines.emplace_back(all.backlog_[next_ - all.first_])->text.size();
  batch.ended = all.ended_ && !has_more();
  return batch;
}

void LineBroadcast::send(Line line) {
  const std::scoped_lock lock(mutex_);
  bytes_ += line.text.size();
  backlog_.push_back(std::make_shared<const Line>(std::move(line)));
  for (; bytes_ > backlog_bytes && backlog_.size() > 1; ++first_) {
    bytes_ -= backlog_.front()->text.size();
    backlog_.pop_front();
  }
  changed_.notify_all();
}

void LineBroadcast::end() {
  const std::scoped_lock lock(mutex_);
  ended_ = true;
  changed_.notify_all();
}

}
