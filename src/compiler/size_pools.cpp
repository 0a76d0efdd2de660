#include <algorithm>

#include "compiler/passes.hpp"
#include "core/engine.hpp"
#include "core/fail.hpp"

namespace skerry {
namespace {

bool wants_async(const ModelOptions& options) {
  if (options.mode != RequestMode::automatic) return options.mode == RequestMode::async;
  return !options.device.empty() && options.device != "CPU" && options.device != "cpu";
}

}

void size_pools(Plan& plan) {
  for (Step& step : plan.steps) {
    if (!step.model) continue;
    const ModelOptions& options = step.model->options;
    step.pool = {.requests = options.requests > 0 ? options.requests : plan.threads,
                 .batch = std::max(options.batch, 1),
                 .async = wants_async(options)};
    if (step.pool.batch == 1) continue;
    const std::string obstacle = step.model->network->batch_obstacle(step.item_shapes());
    if (obstacle.empty()) continue;
    step.pool.batch = 1;
    step.notes.push_back(fmt::format("runs one item at a time: {}", obstacle));
  }
}

}
