#include "runtime/job.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace skerry {
namespace {

/// Orders the frames of all sources by when they were started, which is fair among them.
std::atomic<std::uint64_t> next_age = 0;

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
    : plan_(std::move(plan)), turns_(plan_->plan().steps.size()) {}

Job::Job(Workers& workers, std::shared_ptr<Sequence> sequence, std::span<const Data> inputs, JobOptions options)
    : workers_(workers),
      sequence_(std::move(sequence)),
      loaded_(sequence_->loaded()),
      workspace_(loaded_.workspace()),
      options_(std::move(options)),
      missing_(loaded_.plan().steps.size()),
      unfinished_(missing_.size()) {
  workspace_->begin(inputs, options_.frame, options_.time);
}

void Job::start(Done done) {
  done_ = std::move(done);
  age_ = next_age++;
  ticket_ = sequence_->tickets_++;
  const Plan& plan = loaded_.plan();
  if (plan.steps.empty())
    return workers_.post(age_, [self = shared_from_this()] { self->done_(std::move(self->workspace_), nullptr); });
  std::vector<int> first;
  for (int step = 0; step < std::ssize(plan.steps); ++step) {
    missing_[step] = static_cast<int>(
        std::ranges::count_if(plan.steps[step].inputs, [&](int slot) { return plan.slots[slot].writer >= 0; }));
    if (missing_[step] == 0) first.push_back(step);
    if (RequestPool* pool = loaded_.pool(step)) pool->expect();
  }
  for (const int step : first) make_ready(step);
}

void Job::fail_with(std::exception_ptr error) {
  if (!failed_.exchange(true)) error_ = std::move(error);
}

void Job::make_ready(int step) {
  if (loaded_.plan().steps[step].stateful) {
    const std::scoped_lock lock(sequence_->mutex_);
    Sequence::Turns& turns = sequence_->turns_[step];
    if (turns.next != ticket_) {
      turns.early.emplace(ticket_, shared_from_this());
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

void Job::run_island(int step) {
  const Step& planned = loaded_.plan().steps[step];
  Sequence::Turns& turns = sequence_->turns_[step];
  if (!passed_over()) {
    const Clock::time_point start = Clock::now();
    try {
      std::any no_state;
      workers_.run_kernels((options_.urgent || planned.stateful) && workers_.alone(), [&] {
        workspace_->run(step, loaded_.executable(step), planned.stateful ? turns.state : no_state);
      });
    } catch (...) {
      fail_with(std::current_exception());
    }
    if (options_.observer) options_.observer(planned, start, Clock::now() - start);
  }
  if (planned.stateful) {
    const std::scoped_lock lock(sequence_->mutex_);
    if (const auto next = turns.early.extract(++turns.next)) next.mapped()->post(step);
  }
  finish(step);
}

/// The entries of a model's step, while they are in its pool.
struct Job::ModelRun {
  std::shared_ptr<Job> job;
  int step = 0;
  std::vector<Data> outputs;
  std::atomic<std::size_t> unfinished = 0;

  void take(std::size_t entry, std::vector<Tensor> tensors, const std::exception_ptr& error) {
    const Step& planned = job->loaded_.plan().steps[step];
    try {
      if (error) std::rethrow_exception(error);
      if (!job->passed_over())
        outputs[entry] = as_planned(planned.island.nodes[0].operation.output, std::move(tensors));
    } catch (...) {
      job->fail_with(within(fmt::format("{}: model '{}'", planned.title(), planned.model->options.name),
                            std::current_exception()));
    }
    if (--unfinished > 0) return;
    job->workspace_->store(step, outputs);
    job->finish(step);
  }
};

/// An item for each entry that has all its inputs. Without any, the step's outputs are stored already.
std::vector<Item> Job::items_of(int step) {
  const Step& planned = loaded_.plan().steps[step];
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
    for (const int argument : planned.island.nodes[0].arguments) item.inputs.push_back(inputs[argument].tensor());
    item.abandoned = [this] { return passed_over(); };
    item.done = [this, &planned, run, entry](std::vector<Tensor> outputs, const std::exception_ptr& error,
                                             Clock::time_point start, Clock::duration share) {
      if (options_.observer) options_.observer(planned, start, share);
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
    if (!passed_over()) items = items_of(step);
  } catch (...) {
    fail_with(std::current_exception());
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
  if (--unfinished_ == 0) done_(std::move(workspace_), std::move(error_));
}

}
