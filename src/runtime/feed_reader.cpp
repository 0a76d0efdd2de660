#include "runtime/feed_reader.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "runtime/insist.hpp"

namespace skerry {

FeedReader::FeedReader(Feed feed, const std::vector<InputSpec>& inputs)
    : feed_(std::move(feed)), held_(feed_.size()), paired_(feed_.size()) {
  if (feed_.size() != inputs.size())
    refuse("the pipeline has {} inputs, and a feed has {} sources; give one for each", inputs.size(), feed_.size());
  for (std::size_t index = 0; index < feed_.size(); ++index) {
    if (!feed_[index] && inputs[index].used) refuse("the input '{}' has no source; give it one", inputs[index].name);
    infos_.push_back(feed_[index] ? feed_[index]->info() : SourceInfo{.single = true});
    if (!feed_[index]) held_[index].emplace();
  }
}

void FeedReader::cancel() {
  for (const auto& source : feed_)
    if (source) source->cancel();
}

bool FeedReader::reads_files() const {
  const auto is_file = [](const SourceInfo& info) { return !info.live && !info.path.empty(); };
  return std::ranges::any_of(infos_, is_file) &&
         std::ranges::all_of(infos_, [&](const SourceInfo& info) { return is_file(info) || info.single; });
}

std::optional<Reading> FeedReader::read() {
  if (ended_) return std::nullopt;
  Reading reading{.single = std::ranges::all_of(infos_, &SourceInfo::single)};
  const auto named = std::ranges::find_if(infos_, [](const SourceInfo& info) { return !info.name.empty(); });
  if (named != infos_.end()) insist([&] { reading.source = named->name; });
  ended_ = true;
  try {
    if (!read_into(reading)) return std::nullopt;
    ended_ = reading.single;
  } catch (...) {
    reading.frame.error = std::current_exception();
  }
  ++count_;
  return reading;
}

std::optional<Frame> FeedReader::read_source(std::size_t index, const Reading& reading) {
  if (held_[index]) return held_[index];
  if (paired_[index]) return reading.live ? paired_[index]->nearest(reading.frame) : std::nullopt;
  std::optional<Frame> frame = feed_[index]->read();
  if (infos_[index].single) held_[index] = frame;
  if (frame && reading.live && feed_[index]->info().live)
    paired_[index] = std::make_unique<PairedSource>(feed_[index], *frame);
  return frame;
}

bool FeedReader::read_into(Reading& reading) {
  const SourceInfo* leader = nullptr;
  const SourceInfo* finished = nullptr;
  std::exception_ptr error;
  insist([&] { reading.inputs.reserve(feed_.size()); });
  for (std::size_t index = 0; index < feed_.size(); ++index) {
    const SourceInfo& info = infos_[index];
    std::optional<Frame> frame = read_source(index, reading);
    if (!frame) {
      finished = &info;
      continue;
    }
    if (!error) error = frame->error;
    if (index == 0 && !frame->origin.empty()) reading.source = std::move(frame->origin);
    reading.inputs.push_back(std::exchange(frame->data, {}));
    if (leader != nullptr || (info.single && !reading.single)) continue;
    leader = &info;
    reading.frame = std::move(*frame);
    reading.live = feed_[index] && feed_[index]->info().live;
  }
  reading.frame.error = error;
  if (finished != nullptr && leader != nullptr && !reading.live)
    fail("'{}' ended after {} frames, and '{}' has more; inputs that are paired need equally many", finished->name,
         count_, leader->name);
  return finished == nullptr;
}

}
