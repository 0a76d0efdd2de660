// The part of a frame's run that hands a model's inputs to its request pool, and takes the outputs back.
#include <algorithm>

#include "core/channels_last.hpp"
#include "core/fail.hpp"
#include "runtime/frame_run.hpp"
#include "runtime/insist.hpp"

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

/// The entries of a model's island, while they are in its pool.
struct FrameRun::ModelRun {
  std::shared_ptr<FrameRun> frame;
  int island = 0;
  std::vector<Data> outputs;
  std::atomic<std::size_t> unfinished = 0;

  void take(std::size_t entry, std::vector<Tensor> tensors, const std::exception_ptr& error) {
    const PlannedIsland& planned = frame->planned(island);
    try {
      if (error) std::rethrow_exception(error);
      if (!frame->cancelled()) {
        if (frame->options_.model_observer) frame->show_model_run(island, entry, tensors);
        outputs[entry] = as_planned(planned.body.nodes[0].operation.output, std::move(tensors));
      }
    } catch (...) {
      const std::exception_ptr cause = insist([&, thrown = std::current_exception()] {
        return within(fmt::format("model '{}'", planned.model->options.name), thrown);
      });
      frame->fail_with(island, frame->blamed(island, cause), entry);
    }
    if (--unfinished > 0) return;
    try {
      frame->workspace_->store(island, outputs);
    } catch (...) {
      frame->fail_with(island, frame->blamed(island, std::current_exception()), outputs.size());
    }
    frame->finish(island);
  }
};

void FrameRun::show_model_run(int island, std::size_t entry, std::span<const Tensor> outputs) const {
  const PlannedIsland& run = planned(island);
  std::vector<Data> given;
  workspace_->gather(island, entry, given);
  std::vector<Tensor> inputs;
  for (const int argument : run.body.nodes[0].arguments) inputs.push_back(given[argument].tensor().to({}));
  for (const std::size_t input : channels_last_inputs(run.body.nodes[0].operation))
    inputs[input] = to_channels_first(inputs[input]);
  options_.model_observer({run.model, run.name, 0, options_.stamp.frame,
                           run.is_mapped() ? std::optional(entry) : std::nullopt, inputs, outputs});
}

/// An item for each entry that has all its inputs. Without any, the island's outputs are stored already.
std::vector<Item> FrameRun::items_of(int island) {
  const auto run = std::make_shared<ModelRun>();
  run->frame = shared_from_this();
  run->island = island;
  run->outputs.resize(workspace_->entries(island));
  std::vector<Item> items;
  std::vector<Data> inputs;
  for (std::size_t entry = 0; entry < run->outputs.size(); ++entry) {
    workspace_->gather(island, entry, inputs);
    if (std::ranges::any_of(inputs, &Data::empty)) continue;
    Item& item = items.emplace_back();
    for (const int argument : planned(island).body.nodes[0].arguments) item.inputs.push_back(inputs[argument].tensor());
    item.abandoned = [this] { return cancelled(); };
    item.done = [this, island, run, entry](std::vector<Tensor> outputs, const std::exception_ptr& error,
                                           Clock::time_point start, Clock::duration share) {
      if (options_.observer) options_.observer(planned(island), start, share);
      run->take(entry, std::move(outputs), error);
    };
  }
  run->unfinished = items.size();
  if (items.empty()) workspace_->store(island, run->outputs);
  return items;
}

void FrameRun::run_model(int island) {
  std::vector<Item> items;
  try {
    if (!progress_[island].failed && !cancelled()) items = items_of(island);
  } catch (...) {
    fail_with(island, blamed(island, std::current_exception()));
  }
  const bool nothing_to_run = items.empty();
  plan_->pool(island)->submit(age_, std::move(items));
  if (nothing_to_run) finish(island);
}

}
