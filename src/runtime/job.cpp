#include "runtime/job.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"

namespace skerry {
namespace {

/// A model's outputs as its op's type has them: one tensor, or a record.
Data as_planned(const Type& type, std::vector<Tensor> outputs) {
  Data data;
  if (type.kind() == Kind::record && outputs.size() == type.fields().size()) {
    Record record;
    for (Tensor& output : outputs) record.emplace_back(type.fields()[record.size()].first, std::move(output));
    data = std::move(record);
  } else if (outputs.size() == 1) {
    data = std::move(outputs[0]);
  }
  if (data.empty() || !type.admits(data.type()))
    fail("it gave {}, though it describes its outputs as {}; export it again with the right shapes",
         to_string(data.type()), to_string(type));
  return data;
}

}

Sequence::Sequence(std::shared_ptr<const LoadedPlan> plan)
    : plan_(std::move(plan)), steps_(plan_->plan().steps.size()), occupied_(plan_->plan().branches) {}

Job::Job(Workers& workers, std::shared_ptr<Sequence> sequence, std::span<const Data> inputs, JobOptions options)
    : workers_(workers),
      sequence_(std::move(sequence)),
      loaded_(sequence_->loaded()),
      workspace_(loaded_.workspace()),
      options_(std::move(options)),
      missing_(loaded_.plan().steps.size()),
      branches_(loaded_.plan().branches) {
  workspace_->begin(inputs, options_.frame, options_.time);
}

void Job::enter_branches() {
  for (int step = 0; step < std::ssize(missing_); ++step) ++branches_[branch_of(step)].unfinished;
  open_branches_ = 1;
  const std::scoped_lock lock(sequence_->mutex_);
  for (std::size_t branch = 1; branch < branches_.size(); ++branch) {
    branches_[branch].entered = branches_[branch].unfinished > 0 && !sequence_->occupied_[branch];
    if (!branches_[branch].entered) continue;
    sequence_->occupied_[branch] = true;
    ++open_branches_;
  }
}

void Job::start(Done done, std::function<void()> ended) {
  done_ = std::move(done);
  ended_ = std::move(ended);
  age_ = workers_.next_age();
  ticket_ = sequence_->tickets_++;
  enter_branches();
  if (missing_.empty()) return workers_.post(age_, [self = shared_from_this()] { self->leave(0); });
  const auto computed = [&](int slot) { return loaded_.plan().slots[slot].writer >= 0; };
  std::vector<int> first;
  for (int step = 0; step < std::ssize(missing_); ++step) {
    // A count that is never brought down to zero keeps a step from being made ready by its inputs.
    missing_[step] = -1;
    if (!branches_[branch_of(step)].entered) continue;
    if (!reads_latest(step)) missing_[step] = static_cast<int>(std::ranges::count_if(planned(step).inputs, computed));
    if (missing_[step] <= 0) first.push_back(step);
    if (RequestPool* pool = loaded_.pool(step)) pool->expect();
  }
  for (const int step : first) make_ready(step);
}

bool Job::passed_over(int step) const {
  return branches_[0].failed || branches_[branch_of(step)].failed ||
         (options_.cancelled != nullptr && *options_.cancelled);
}

void Job::fail_with(int step, std::exception_ptr error) {
  Branch& branch = branches_[branch_of(step)];
  if (!branch.failed.exchange(true)) branch.error = std::move(error);
}

void Job::make_ready(int step) {
  if (takes_turns(step)) {
    const std::scoped_lock lock(sequence_->mutex_);
    Sequence::Memory& memory = sequence_->steps_[step];
    if (memory.next != ticket_) {
      memory.early.emplace(ticket_, shared_from_this());
      return;
    }
  }
  post(step);
}

void Job::post(int step) {
  workers_.post(age_, [self = shared_from_this(), step] {
    self->loaded_.pool(step) == nullptr ? self->run_island(step) : self->run_model(step);
  });
}

void Job::take_latest(int step) {
  Sequence::Memory& memory = sequence_->steps_[step];
  const std::scoped_lock lock(sequence_->mutex_);
  workspace_->slot(planned(step).outputs[0]) = memory.latest;
  if (memory.error) fail_with(step, std::exchange(memory.error, {}));
}

void Job::run_island(int step) {
  Sequence::Memory& memory = sequence_->steps_[step];
  const bool stateful = planned(step).stateful;
  if (reads_latest(step)) {
    take_latest(step);
  } else if (!passed_over(step)) {
    const Clock::time_point start = Clock::now();
    try {
      std::any no_state;
      workers_.run_kernels((options_.urgent || stateful) && workers_.alone(), [&] {
        workspace_->run(step, loaded_.executable(step), stateful ? memory.state : no_state);
      });
    } catch (...) {
      fail_with(step, std::current_exception());
    }
    if (options_.observer) options_.observer(planned(step), start, Clock::now() - start);
  }
  if (takes_turns(step)) {
    const std::scoped_lock lock(sequence_->mutex_);
    if (const auto next = memory.early.extract(++memory.next)) next.mapped()->post(step);
  }
  finish(step);
}

void Job::show_model_run(int step, std::size_t entry, std::span<const Tensor> outputs) const {
  const Step& run = planned(step);
  std::vector<Data> given;
  workspace_->gather(step, entry, given);
  std::vector<Tensor> inputs;
  for (const int argument : run.island.nodes[0].arguments) inputs.push_back(given[argument].tensor());
  options_.model_observer(
      {run.model, run.name, 0, options_.frame, run.is_mapped() ? std::optional(entry) : std::nullopt, inputs, outputs});
}

/// The entries of a model's step, while they are in its pool.
struct Job::ModelRun {
  std::shared_ptr<Job> job;
  int step = 0;
  std::vector<Data> outputs;
  std::atomic<std::size_t> unfinished = 0;

  void take(std::size_t entry, std::vector<Tensor> tensors, const std::exception_ptr& error) {
    const Step& planned = job->planned(step);
    try {
      if (error) std::rethrow_exception(error);
      if (job->options_.model_observer && !job->passed_over(step)) job->show_model_run(step, entry, tensors);
      if (!job->passed_over(step))
        outputs[entry] = as_planned(planned.island.nodes[0].operation.output, std::move(tensors));
    } catch (...) {
      job->fail_with(step, within(fmt::format("{}: model '{}'", planned.title(), planned.model->options.name),
                                  std::current_exception()));
    }
    if (--unfinished > 0) return;
    job->workspace_->store(step, outputs);
    job->finish(step);
  }
};

/// An item for each entry that has all its inputs. Without any, the step's outputs are stored already.
std::vector<Item> Job::items_of(int step) {
  const auto run = std::make_shared<ModelRun>();
  run->job = shared_from_this();
  run->step = step;
  run->outputs.resize(workspace_->entries(step));
  std::vector<Item> items;
  std::vector<Data> inputs;
  for (std::size_t entry = 0; entry < run->outputs.size(); ++entry) {
    workspace_->gather(step, entry, inputs);
    if (std::ranges::any_of(inputs, &Data::empty)) continue;
    Item& item = items.emplace_back();
    for (const int argument : planned(step).island.nodes[0].arguments) item.inputs.push_back(inputs[argument].tensor());
    item.abandoned = [this, step] { return passed_over(step); };
    item.done = [this, step, run, entry](std::vector<Tensor> outputs, const std::exception_ptr& error,
                                         Clock::time_point start, Clock::duration share) {
      if (options_.observer) options_.observer(planned(step), start, share);
      run->take(entry, std::move(outputs), error);
    };
  }
  run->unfinished = items.size();
  if (items.empty()) workspace_->store(step, run->outputs);
  return items;
}

void Job::run_model(int step) {
  std::vector<Item> items;
  try {
    if (!passed_over(step)) items = items_of(step);
  } catch (...) {
    fail_with(step, std::current_exception());
  }
  const bool nothing_to_run = items.empty();
  loaded_.pool(step)->submit(age_, std::move(items));
  if (nothing_to_run) finish(step);
}

void Job::finish(int step) {
  const Plan& plan = loaded_.plan();
  for (const int slot : plan.steps[step].outputs)
    for (const int reader : plan.slots[slot].readers)
      if (--missing_[reader] == 0) make_ready(reader);
  if (--branches_[branch_of(step)].unfinished == 0) leave(branch_of(step));
}

void Job::leave(int branch) {
  if (branch == 0) {
    done_(*workspace_, branches_[0].error);
  } else {
    std::vector<Data> outdated;
    const std::scoped_lock lock(sequence_->mutex_);
    for (int step = 0; step < std::ssize(missing_); ++step) {
      if (planned(step).latest_of != branch) continue;
      Sequence::Memory& memory = sequence_->steps_[step];
      if (const Data& value = workspace_->slot(planned(step).inputs[0]); !value.empty())
        outdated.push_back(std::exchange(memory.latest, value));
      if (branches_[branch].error) memory.error = branches_[branch].error;
    }
    sequence_->occupied_[branch] = false;
  }
  if (--open_branches_ > 0) return;
  workspace_.reset();
  ended_();
}

}
