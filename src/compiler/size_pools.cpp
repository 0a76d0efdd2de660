#include <algorithm>

#include "compiler/passes.hpp"
#include "core/engines.hpp"
#include "core/fail.hpp"

namespace skerry {

void size_pools(Plan& plan) {
  for (Step& step : plan.steps) {
    if (!step.model) continue;
    const ModelOptions& options = step.model->options;
    // A batch is never the default: with a request on every core it is no faster; see docs/performance.md.
    step.pool = {.requests = options.requests > 0 ? options.requests : plan.threads,
                 .batch = std::max(options.batch, 1),
                 .async = runs_async(options)};
    if (step.pool.batch == 1) continue;
    const std::string obstacle = step.model->network->batch_obstacle(step.item_shapes());
    if (obstacle.empty()) continue;
    step.pool.batch = 1;
    step.notes.push_back(fmt::format("runs one item at a time: {}", obstacle));
  }
}

}
