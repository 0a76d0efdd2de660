#pragma once

#include "gpu/device.hpp"
#include "runtime/runtime.hpp"
#include "support/kit_case.hpp"

namespace skerry::kit {

/// A stored plan, run as `Pipeline::run` runs it.
class Runner {
 public:
  Runner(const Plan& stored, const Target& target, bool device_outputs);
  void run(std::span<const Data> inputs, std::span<Data> outputs) { call(runtime_, inputs, outputs); }

 private:
  Runtime runtime_;
};

/// How many threads call at once, where frames are to overlap.
inline constexpr int frames_in_flight = 4;

}  // namespace skerry::kit
