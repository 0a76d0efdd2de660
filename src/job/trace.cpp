#include "job/trace.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

namespace skerry::job {
namespace {

using Json = nlohmann::json;

std::string text_of(const Json& event) { return event.dump(-1, ' ', false, Json::error_handler_t::replace); }
double microseconds(std::chrono::steady_clock::duration time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

}

Trace::Trace(TextOutput& output) : output_(output) {
  output_.write(R"({"traceEvents": [
{"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "skerry"}})",
                SinkQueue::WhenFull::drop, false);
}

void Trace::append(const std::string& event) {
  constexpr std::size_t piece = 64 << 10;
  unwritten_ += ",\n" + event;
  if (unwritten_.size() >= piece) output_.write(std::exchange(unwritten_, {}), SinkQueue::WhenFull::drop, false);
}

void Trace::add(const Activity& activity, const std::string& source) {
  const bool reading = activity.island.empty();
  const std::string name = reading ? "read " + source : std::string(activity.island);
  const std::scoped_lock lock(mutex_);
  if (finished_) return;
  std::vector<Row>& rows = rows_[name];
  auto row = std::ranges::find_if(rows, [&](const Row& other) { return other.free_from <= activity.start; });
  if (row == rows.end()) {
    row = rows.insert(row, {++row_count_, {}});
    append(
        text_of({{"ph", "M"}, {"pid", 1}, {"tid", row->number}, {"name", "thread_name"}, {"args", {{"name", name}}}}));
  }
  row->free_from = activity.start + activity.length;
  append(text_of({{"ph", "X"},
                  {"pid", 1},
                  {"tid", row->number},
                  {"name", name},
                  {"cat", reading ? "source" : activity.backend},
                  {"ts", microseconds(activity.start - start_)},
                  {"dur", microseconds(activity.length)},
                  {"args", {{"source", source}, {"frame", activity.frame}}}}));
}

void Trace::finish(const std::atomic<bool>& stopping) {
  std::unique_lock lock(mutex_);
  finished_ = true;
  lock.unlock();
  output_.write(unwritten_ + "\n]}\n", SinkQueue::WhenFull::wait, stopping);
}

}
