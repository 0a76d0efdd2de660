#include "runtime/frame_run.hpp"

#include <algorithm>
#include <future>
#include <utility>

#include "core/fail.hpp"
#include "core/type_rules.hpp"
#include "runtime/insist.hpp"

namespace skerry {

FrameRun::FrameRun(Workers& workers, std::shared_ptr<const LoadedPlan> plan, std::shared_ptr<FeedState> feed,
                   std::span<const Data> inputs, FrameOptions options)
    : workers_(workers),
      plan_(std::move(plan)),
      feed_(std::move(feed)),
      workspace_(plan_->workspace()),
      options_(std::move(options)),
      progress_(plan_->plan().islands.size()),
      branches_(plan_->plan().branches) {
  options_.stamp.tick = feed_->ticks();
  options_.stamp.clock = feed_->clock_at(options_.stamp.time);
  workspace_->begin(inputs, options_.stamp, options_.note ? &options_.note : nullptr);
  const std::scoped_lock lock(feed_->mutex);
  feed_->occupied.resize(std::max(feed_->occupied.size(), branches_.size()));
  for (int island = 0; island < std::ssize(progress_); ++island) {
    if (!runs(island)) continue;
    ++branches_[branch_of(island)].unfinished;
    if (!planned(island).state.empty()) progress_[island].cell = &feed_->cell(planned(island).state);
    if (!waits_for_turn(island)) continue;
    const Lookahead ahead = options_.looks_ahead && branch_of(island) == 0 ? planned(island).lookahead : Lookahead();
    progress_[island].turn =
        turns_.insert(turns_.end(), {nullptr, island, options_.stamp.tick, options_.stamp.clock, ahead});
  }
}

bool FrameRun::waits_for_turn(int island) const {
  return progress_[island].cell != nullptr && !reads_slow_branch(island) && !planned(island).is(Form::state_write);
}

void FrameRun::start(Done done, std::function<void()> ended) {
  done_ = std::move(done);
  ended_ = std::move(ended);
  age_ = options_.goes_first ? 0 : workers_.next_age();
  join_feed();
  if (branches_[0].unfinished == 0) workers_.post(age_, [self = shared_from_this()] { self->leave(0); });
  // Each count starts one too high, so that no island is made ready by its inputs before this loop is done. That of an
  // island that does not run, or is in a branch which this frame does not enter, stays too high.
  const auto computed = [&](int slot) {
    const int writer = plan_->plan().slots[slot].writer;
    return writer >= 0 && runs(writer);
  };
  const auto entered = [&](int island) { return runs(island) && branches_[branch_of(island)].entered; };
  for (int island = 0; island < std::ssize(progress_); ++island) {
    progress_[island].missing = 1;
    if (!reads_slow_branch(island))
      progress_[island].missing += static_cast<int>(std::ranges::count_if(planned(island).inputs, computed));
    if (RequestPool* pool = plan_->pool(island); pool && entered(island)) pool->expect();
  }
  for (int island = 0; island < std::ssize(progress_); ++island)
    if (entered(island) && --progress_[island].missing == 0) make_ready(island);
}

void FrameRun::run_to_end(const std::function<void(const Workspace&)>& use) {
  workers_.start();
  const auto ending = std::make_shared<std::promise<void>>();
  const std::future<void> ended = ending->get_future();
  std::exception_ptr error;
  start(
      [&](const Workspace& workspace, const std::exception_ptr& failure) {
        error = failure;
        try {
          if (!error) use(workspace);
        } catch (...) {
          error = std::current_exception();
        }
      },
      [ending] { ending->set_value(); });
  ended.wait();
  if (error) std::rethrow_exception(error);
}

/// Under one lock, so that all that a frame reads of a slow branch is from the same run of it.
void FrameRun::join_feed() {
  const std::scoped_lock lock(feed_->mutex);
  for (std::size_t branch = 1; branch < branches_.size(); ++branch) {
    branches_[branch].entered = branches_[branch].unfinished > 0 && !feed_->occupied[branch];
    if (!branches_[branch].entered) continue;
    feed_->occupied[branch] = true;
    ++open_branches_;
  }
  for (int island = 0; island < std::ssize(progress_); ++island) {
    if (!branches_[branch_of(island)].entered) continue;
    if (reads_slow_branch(island)) take_newest(island);
    if (!waits_for_turn(island)) continue;
    Progress& progress = progress_[island];
    progress.turn->run = shared_from_this();
    progress.cell->queue.splice(progress.cell->queue.end(), turns_, progress.turn);
  }
  feed_->advance(options_.stamp.time);
}

void FrameRun::take_newest(int island) {
  FeedState::Cell& cell = *progress_[island].cell;
  const int slot = planned(island).outputs[0];
  if (insist([&] { return is_of_type(cell.newest, plan_->plan().slots[slot].type); }))
    workspace_->slot(slot) = cell.newest;
  if (cell.error) fail_with(island, std::exchange(cell.error, {}));
}

std::exception_ptr FrameRun::blamed(int island, const std::exception_ptr& error) const {
  return insist([&] { return workspace_->blame(island, error); });
}

void FrameRun::fail_with(int island, const std::exception_ptr& error, std::size_t entry) {
  progress_[island].failed = true;
  Branch& branch = branches_[branch_of(island)];
  const std::scoped_lock lock(errors_mutex_);
  if (branch.error && branch.error_at < std::pair(island, entry)) return;
  branch.error = error;
  branch.error_at = {island, entry};
}

void FrameRun::make_ready(int island) {
  if (!waits_for_turn(island)) return post(island);
  const std::scoped_lock lock(feed_->mutex);
  progress_[island].turn->ready = true;
  feed_->begin_turn(*progress_[island].cell);
}

void FrameRun::post(int island) {
  workers_.post(age_, [self = shared_from_this(), island] {
    if (self->planned(island).model) {
      self->run_model(island);
    } else {
      self->run_island(island);
    }
  });
}

void FrameRun::run_island(int island) {
  Progress& progress = progress_[island];
  if (!reads_slow_branch(island) && !progress.failed && !cancelled()) {
    const Clock::time_point start = Clock::now();
    try {
      run_kernels(island);
    } catch (...) {
      fail_with(island, blamed(island, std::current_exception()));
    }
    if (options_.observer) options_.observer(planned(island), start, Clock::now() - start);
  }
  if (progress.cell != nullptr && !reads_slow_branch(island) && !planned(island).is(Form::state_read)) {
    const std::scoped_lock lock(feed_->mutex);
    progress.cell->queue.pop_front();
    feed_->begin_turn(*progress.cell);
  }
  finish(island);
}

void FrameRun::run_kernels(int island) {
  FeedState::Cell* const cell = progress_[island].cell;
  std::vector<std::vector<Data>> storage;
  const std::vector<LaterFrame> ahead = later_frames(island, storage);
  const LaterFrames later{ahead, is_last(island)};
  // Later frames wait for this one's turn at its state, so its time matters.
  const bool holds_up = (cell != nullptr || plan_->has_cycles()) && !options_.decoder_busy;
  const bool wide = (options_.urgent || holds_up) && workers_.alone();
  std::any no_state;
  workers_.run_kernels(
      wide, [&] { workspace_->run(island, plan_->executable(island), cell ? cell->state : no_state, later); });
}

/// Those frames are ready for the same step, and keep its inputs while they wait behind this one.
std::vector<LaterFrame> FrameRun::later_frames(int island, std::vector<std::vector<Data>>& storage) const {
  if (planned(island).lookahead.frames == 0) return {};
  std::vector<Data> own;
  workspace_->gather(island, 0, own);
  const auto alike = [&](const std::vector<Data>& later) {
    for (std::size_t index = 0; index < later.size() && later.size() == own.size(); ++index) {
      const bool sized = !own[index].empty() && !own[index].is_list();
      const Type type = sized ? own[index].type() : planned(island).body.inputs[index].type;
      if (!later[index].empty() && !is_of_type(later[index], type)) return false;
    }
    return later.size() == own.size();
  };
  std::vector<LaterFrame> frames;
  const std::scoped_lock lock(feed_->mutex);
  const FeedState::Turn& head = *progress_[island].turn;
  for (const FeedState::Turn& turn : progress_[island].cell->queue) {
    if (!head.sees(turn)) break;
    if (&turn == &head || turn.run->progress_[turn.island].failed) continue;
    std::vector<Data>& inputs = storage.emplace_back();
    turn.run->workspace_->gather(turn.island, 0, inputs);
    const FrameStamp& stamp = turn.run->options_.stamp;
    if (alike(inputs)) frames.push_back({inputs, stamp.frame, stamp.time, stamp.clock});
  }
  return frames;
}

bool FrameRun::is_last(int island) const {
  if (planned(island).lookahead.frames == 0 || options_.only) return options_.only;
  const std::scoped_lock lock(feed_->mutex);
  const FeedState::Turns& queue = progress_[island].cell->queue;
  const auto failed = [](const FeedState::Turn& turn) { return turn.run->progress_[turn.island].failed.load(); };
  return feed_->ends_within(queue.front()) && std::all_of(std::next(queue.begin()), queue.end(), failed);
}

void FrameRun::finish(int island) {
  const Plan& plan = plan_->plan();
  for (const int slot : plan.islands[island].outputs) {
    for (const int reader : plan.slots[slot].readers) {
      if (reads_slow_branch(reader)) continue;
      if (progress_[island].failed) progress_[reader].failed = true;
      if (--progress_[reader].missing == 0) make_ready(reader);
    }
  }
  if (--branches_[branch_of(island)].unfinished == 0) leave(branch_of(island));
}

/// Hands what a slow branch has made to the frames that start from now on.
void FrameRun::publish(int branch) {
  const std::scoped_lock lock(feed_->mutex);
  for (int island = 0; island < std::ssize(progress_); ++island) {
    if (planned(island).latest_of != branch) continue;
    FeedState::Cell& cell = *progress_[island].cell;
    const Data& value = workspace_->slot(planned(island).inputs[0]);
    if (!value.empty()) progress_[island].outdated = std::exchange(cell.newest, value);
    if (branches_[branch].error) cell.error = branches_[branch].error;
  }
  feed_->occupied[branch] = false;
}

void FrameRun::leave(int branch) {
  if (branch == 0) {
    done_(*workspace_, branches_[0].error);
  } else {
    publish(branch);
  }
  if (--open_branches_ > 0) return;
  for (Progress& progress : progress_) progress.outdated.reset();
  workspace_.reset();
  ended_();
}

}
