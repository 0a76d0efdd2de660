// Sizes each model's request pool for the thread budget.
#include <algorithm>

#include "compiler/passes.hpp"
#include "core/engines.hpp"
#include "core/fail.hpp"
#include "core/fixed_batch.hpp"

namespace skerry {

void size_pools(Plan& plan) {
  for (PlannedIsland& island : plan.islands) {
    if (!island.model) continue;
    const ModelOptions& options = island.model->options;
    // A batch is never the default: with a request on every core it is no faster; see docs/performance.md.
    island.pool = {.requests = options.requests > 0 ? options.requests : plan.threads,
                   .batch = std::max(options.batch, 1),
                   .async = runs_async(options)};
    // But a fixed batch costs the same however many of its places are used.
    if (const FixedBatch fixed(island.model->info, island.item_shapes()); fixed) {
      constexpr int most = 1024;
      island.pool.batch =
          static_cast<int>(std::min<std::int64_t>(fixed.size(), options.batch > 0 ? options.batch : most));
      island.notes.push_back(fmt::format("fills its fixed batch of {}", fixed.size()));
    }
    if (island.pool.batch == 1) continue;
    const std::string obstacle = island.model->network->batch_obstacle(island.item_shapes());
    if (obstacle.empty()) continue;
    island.pool.batch = 1;
    island.notes.push_back(fmt::format("runs one item at a time: {}", obstacle));
  }
}

}
