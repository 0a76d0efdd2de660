#include "skerry/push_source.hpp"

#include <condition_variable>
#include <mutex>
#include <utility>

#include "core/packed.hpp"
#include "core/utc.hpp"

namespace skerry {
namespace {

Data owned(Data data) {
  if (data.kind() == Kind::image && !data.image().owner()) return packed_copy(data.image(), data.image().space());
  if (data.kind() == Kind::tensor && !data.tensor().owner()) return packed_copy(data.tensor(), data.tensor().space());
  return data;
}

}

/// It holds one frame: the stream's own window is the buffer, and its reader does the dropping.
struct PushSource::Queue {
  SourceInfo info;
  std::mutex mutex;
  std::condition_variable changed;
  std::optional<Frame> next;
  bool closed = false;
};

PushSource::PushSource(std::string name, bool live) : queue_(std::make_unique<Queue>()) {
  queue_->info = {.name = std::move(name), .live = live};
}

PushSource::~PushSource() = default;

SourceInfo PushSource::info() const { return queue_->info; }

bool PushSource::push(Data data, double time) {
  Frame frame{.data = owned(std::move(data)), .time = time};
  if (queue_->info.live) frame.utc = utc_now();
  std::unique_lock lock(queue_->mutex);
  queue_->changed.wait(lock, [&] { return queue_->closed || !queue_->next; });
  if (queue_->closed) return false;
  queue_->next = std::move(frame);
  queue_->changed.notify_all();
  return true;
}

std::optional<Frame> PushSource::read() {
  std::unique_lock lock(queue_->mutex);
  queue_->changed.wait(lock, [&] { return queue_->closed || queue_->next; });
  queue_->changed.notify_all();
  return std::exchange(queue_->next, {});
}

void PushSource::close() {
  const std::scoped_lock lock(queue_->mutex);
  queue_->closed = true;
  queue_->changed.notify_all();
}

void PushSource::cancel() { close(); }

}
