#include "runtime/feed_reader.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "runtime/insist.hpp"

namespace skerry {

FeedReader::FeedReader(Feed feed, Runtime& runtime)
    : runtime_(&runtime), feed_(std::move(feed)), held_(feed_.size()), paired_(feed_.size()), next_(feed_.size()) {
  const std::vector<InputSpec>& inputs = runtime.inputs();
  if (feed_.size() != inputs.size())
    refuse("the pipeline has {} inputs, and a feed has {} sources; give one for each", inputs.size(), feed_.size());
  for (std::size_t index = 0; index < feed_.size(); ++index) {
    if (!feed_[index] && inputs[index].used) refuse("the input '{}' has no source; give it one", inputs[index].name);
    infos_.push_back(feed_[index] ? feed_[index]->info() : SourceInfo{.single = true});
    if (!feed_[index]) held_[index].emplace();
  }
  find_leader();
}

void FeedReader::find_leader() {
  told_.reset();
  leader_ = std::ranges::find(infos_, false, &SourceInfo::single) - infos_.begin();
  const auto sequences = std::ranges::count(infos_, false, &SourceInfo::single);
  if (sequences == 1) told_ = leader_;
  if (sequences == 0 && !feed_.empty() && feed_[0]) told_ = 0;
}

void FeedReader::rebind(Feed feed, Runtime& runtime, Reading& reading) {
  FeedReader next(std::move(feed), runtime);
  std::vector<Data> inputs(next.feed_.size());
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (!next.feed_[index]) continue;
    const std::size_t old = std::ranges::find(feed_, next.feed_[index]) - feed_.begin();
    if (old == feed_.size()) {
      next.held_[index] = next.feed_[index]->read().value_or(Frame());
      inputs[index] = next.held_[index]->data;
      continue;
    }
    inputs[index] = reading.inputs[old];
    next.held_[index] = std::move(held_[old]);
    next.paired_[index] = std::move(paired_[old]);
    next.next_[index] = next_[old];
  }
  set_plan(nullptr);
  reading.inputs = std::move(inputs);
  runtime_ = &runtime;
  infos_.swap(next.infos_);
  held_.swap(next.held_);
  paired_.swap(next.paired_);
  next_.swap(next.next_);
  const std::scoped_lock lock(mutex_);
  feed_.swap(next.feed_);
  find_leader();
}

void FeedReader::set_plan(std::shared_ptr<const LoadedPlan> plan) {
  if (plan == plan_) return;
  if (told_) {
    // A live source's frames may be dropped, and then have no tick.
    demand_ = plan && !feed_[*told_]->info().live ? demand_of(plan->plan(), *told_) : Demand();
    demand_.tick = count_;
    feed_[*told_]->set_demand(demand_);
  }
  plan_ = std::move(plan);
}

void FeedReader::choose_plan(Reading& reading) {
  runtime_->convert_to_declared(reading.inputs);
  set_plan(runtime_->plan_for(reading.inputs));
}

std::shared_ptr<const LoadedPlan> FeedReader::plan_for(Reading& reading) {
  if (!reading.unread) choose_plan(reading);
  if (told_ && reading.frame.shrinkable) settle_size(reading);
  if (plan_) plan_->convert(reading.inputs);
  return plan_;
}

void FeedReader::settle_size(Reading& reading) {
  std::shared_ptr<const Shrinkable> picture = std::exchange(reading.frame.shrinkable, {});
  Data& input = reading.inputs[*told_];
  const auto decode_again = [&](const Demand& demand) {
    Frame frame = picture->decode_again(demand);
    if (!frame.shrinkable) fail("it was replaced while it was read; run it again");
    picture = std::move(frame.shrinkable);
    input = std::move(frame.data);
    choose_plan(reading);
  };
  if (picture->factor != demand_.shrink_factor(picture->full)) decode_again(demand_);
  // Turned upright at another size, it may have another format, and so another plan.
  if (picture->factor > demand_.shrink_factor(picture->full)) decode_again({});
  if (picture->factor == 1) return;
  plan_->convert(reading.inputs);
  reading.substitute = {plan_->plan().inputs[*told_], input, demand_.scaling_islands};
  // Nothing reads its pixels, or so much as touches their memory.
  input = Image(input.image().format(), picture->full);
}

void FeedReader::cancel() {
  const std::scoped_lock lock(mutex_);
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
  reading.index = leader_ < next_.size() ? next_[leader_] : 0;
  ended_ = true;
  try {
    // A lone picture is decoded before its own plan is known.
    if (reading.single) set_plan(runtime_->recent_plan());
    if (!read_into(reading)) return std::nullopt;
    reading.index = reading.frame.index.value_or(reading.index);
    reading.unread = !demand_.needs(count_) && reading.inputs[leader_].empty();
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
  std::optional<Frame> frame = read_numbered(index, reading);
  if (infos_[index].single) held_[index] = frame;
  if (frame && reading.live && feed_[index]->info().live)
    paired_[index] = std::make_unique<PairedSource>(feed_[index], *frame);
  return frame;
}

/// Where the leader leaves frames out and this source does not, it goes on to the leader's frame.
std::optional<Frame> FeedReader::read_numbered(std::size_t index, const Reading& reading) {
  const bool follows = !reading.live && !infos_[index].single && index != leader_;
  while (std::optional<Frame> frame = feed_[index]->read()) {
    next_[index] = frame->index.value_or(next_[index]) + 1;
    if (index == leader_) partial_ = frame->index.has_value();
    if (!follows || frame->index || next_[index] > reading.frame.index.value_or(0)) return frame;
  }
  return std::nullopt;
}

bool FeedReader::read_into(Reading& reading) {
  const SourceInfo* leader = nullptr;
  const SourceInfo* finished = nullptr;
  std::exception_ptr error;
  insist([&] { reading.inputs.reserve(feed_.size()); });
  for (std::size_t index = 0; index < feed_.size(); ++index) {
    const SourceInfo& info = infos_[index];
    std::optional<Frame> frame = read_source(index, reading);
    if (!frame && index == leader_ && partial_) return false;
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
         next_[finished - infos_.data()], leader->name);
  return finished == nullptr;
}

}
