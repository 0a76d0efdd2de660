#pragma once

#include "runtime/runtime.hpp"

namespace skerry {

/// What a job can do with a stream beyond its public members.
struct __attribute__((visibility("hidden"))) StreamControl {
  /// Has a stream of one feed run another pipeline, from its next frame on. `sources` must hold all its sequences, in
  /// their order, and may have new constants. The state that still fits is kept; see runtime/kept_state.hpp.
  static void replace(Stream& stream, std::shared_ptr<Runtime> runtime, Feed sources);
};

}
