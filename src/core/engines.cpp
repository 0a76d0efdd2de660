#include "core/engines.hpp"

#include <strings.h>

#include <algorithm>

namespace skerry {
namespace {

std::vector<Engine>& registry() {
  static std::vector<Engine> all;
  return all;
}

}  // namespace

bool add_engine(Engine engine) {
  const auto place = std::ranges::upper_bound(registry(), engine.rank, {}, &Engine::rank);
  registry().insert(place, std::move(engine));
  return true;
}

const std::vector<Engine>& engines() { return registry(); }

bool runs_on_cpu(const ModelOptions& options) {
  return options.device.empty() || strcasecmp(options.device.c_str(), "cpu") == 0;
}

bool runs_on_accelerator(const ModelOptions& options) {
  return strncasecmp(options.device.c_str(), "gpu", 3) == 0 || strncasecmp(options.device.c_str(), "npu", 3) == 0;
}

bool runs_async(const ModelOptions& options) {
  return options.mode == RequestMode::automatic ? !runs_on_cpu(options) : options.mode == RequestMode::async;
}

}  // namespace skerry
