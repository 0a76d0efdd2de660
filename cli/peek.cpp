#include "peek.hpp"

#include <algorithm>
#include <deque>
#include <future>
#include <thread>

namespace skerry::cli {
namespace {

/// Reads ahead to its source's first good frame, on a thread of its own.
class PeekedSource : public Source {
 public:
  explicit PeekedSource(std::shared_ptr<Source> inner)
      : inner_(std::move(inner)),
        may_keep_waiting_(inner_->info().path.empty()),
        peeked_(std::async(std::launch::async, [this] { read_ahead(); })) {}
  PeekedSource(const PeekedSource&) = delete;
  PeekedSource& operator=(const PeekedSource&) = delete;
  ~PeekedSource() override { inner_->cancel(); }

  bool is_late() const {
    return may_keep_waiting_ && peeked_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  }

  Data first_good_frame() const {
    peeked_.wait();
    if (!ahead_.empty() && !ahead_.back().error) return ahead_.back().data;
    if (!ahead_.empty()) std::rethrow_exception(ahead_.front().error);
    if (failure_) std::rethrow_exception(failure_);
    throw Error(inner_->info().name + ": it has no frames; check that it is the input that you meant");
  }

  SourceInfo info() const override { return inner_->info(); }
  std::optional<Frame> read() override {
    peeked_.wait();
    if (ahead_.empty() && failure_) std::rethrow_exception(failure_);
    if (ahead_.empty()) return ended_ ? std::nullopt : inner_->read();
    Frame frame = std::move(ahead_.front());
    ahead_.pop_front();
    return frame;
  }
  void cancel() override { inner_->cancel(); }

 private:
  void read_ahead() {
    try {
      while (std::optional<Frame> frame = inner_->read())
        if (!ahead_.emplace_back(std::move(*frame)).error) return;
      ended_ = true;
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  std::shared_ptr<Source> inner_;
  bool may_keep_waiting_;
  std::deque<Frame> ahead_;
  std::exception_ptr failure_;
  bool ended_ = false;
  /// Last, since its destructor waits for the thread that uses the others.
  std::future<void> peeked_;
};

using PeekedFeed = std::vector<std::shared_ptr<PeekedSource>>;

bool is_late(const PeekedFeed& feed) {
  return std::ranges::any_of(feed, [](const auto& source) { return source && source->is_late(); });
}

}

std::vector<Data> peek(std::vector<Feed>& feeds) {
  std::vector<PeekedFeed> waiting;
  for (Feed& feed : feeds) {
    PeekedFeed& peeked = waiting.emplace_back();
    for (std::shared_ptr<Source>& source : feed)
      source = peeked.emplace_back(source ? std::make_shared<PeekedSource>(source) : nullptr);
  }
  std::exception_ptr first_error;
  while (!waiting.empty()) {
    const auto feed = waiting.size() == 1 ? waiting.begin() : std::ranges::find_if_not(waiting, is_late);
    if (feed == waiting.end()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      continue;
    }
    try {
      std::vector<Data> frames;
      for (const auto& source : *feed) frames.push_back(source ? source->first_good_frame() : Data());
      return frames;
    } catch (const Error&) {
      if (!first_error) first_error = std::current_exception();
      waiting.erase(feed);
    }
  }
  std::rethrow_exception(first_error);
}

}
