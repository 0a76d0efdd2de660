// Sizes each model's request pool for the thread budget.
#include <algorithm>

#include "compiler/passes.hpp"
#include "core/engines.hpp"
#include "core/fail.hpp"
#include "core/fixed_batch.hpp"

namespace skerry {
namespace {

/// One request runs while the other is filled. More would only take the device's memory.
constexpr int requests_on_device = 2;
constexpr int regions_in_batch = 32;

PoolSettings default_pool(const PlannedIsland& island, int threads) {
  const bool reads_device = island.model->network->input_space().is_device();
  // On the processor a batch is no faster than a request on every core; see docs/performance.md.
  return {.requests = reads_device || runs_on_accelerator(island.model->options) ? requests_on_device : threads,
          .batch = reads_device && island.is_mapped() ? regions_in_batch : 1};
}

}

void size_pools(Plan& plan) {
  for (PlannedIsland& island : plan.islands) {
    if (!island.model) continue;
    const ModelOptions& options = island.model->options;
    const PoolSettings usual = default_pool(island, plan.threads);
    island.pool = {.requests = options.requests > 0 ? options.requests : usual.requests,
                   .batch = options.batch > 0 ? options.batch : usual.batch,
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
