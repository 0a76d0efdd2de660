#include "skerry/stream.hpp"

#include "runtime/exit_guard.hpp"
#include "runtime/scheduler.hpp"
#include "runtime/stream_control.hpp"

namespace skerry {

class Stream::Impl {
 public:
  explicit Impl(std::shared_ptr<Scheduler> shared) : scheduler(std::move(shared)) {
    halt_at_exit(scheduler, [halted = scheduler.get()](Clock::time_point deadline) { halted->halt(deadline); });
  }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() { scheduler->close(); }

  std::shared_ptr<Scheduler> scheduler;
};

Stream::Stream(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

int Stream::add(Feed feed) { return impl_->scheduler->add({std::move(feed)}); }
void Stream::remove(int feed) { impl_->scheduler->cancel(feed); }
std::optional<Result> Stream::pull() { return impl_->scheduler->pull(std::nullopt); }
bool Stream::ended() const { return impl_->scheduler->ended(); }
void Stream::stop() { impl_->scheduler->cancel(std::nullopt); }

std::optional<Result> Stream::pull(std::chrono::nanoseconds patience) {
  const Clock::time_point now = Clock::now();
  return patience < Clock::time_point::max() - now ? impl_->scheduler->pull(now + patience) : pull();
}

void Stream::for_each(const std::function<void(const Result&)>& use) {
  try {
    for (const Result& result : *this) use(result);
  } catch (...) {
    stop();
    throw;
  }
}

void StreamControl::replace(Stream& stream, std::shared_ptr<Runtime> runtime, Feed sources) {
  stream.impl_->scheduler->replace(std::move(runtime), std::move(sources));
}

Stream start_stream(std::shared_ptr<Runtime> runtime, std::vector<Feed> feeds, const StreamOptions& options) {
  auto impl = std::make_unique<Stream::Impl>(std::make_shared<Scheduler>(std::move(runtime), options));
  impl->scheduler->add(std::move(feeds));
  return Stream(std::move(impl));
}

}
