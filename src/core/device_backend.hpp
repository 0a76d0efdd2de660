// What a backend adds in order to run islands on a GPU.
#pragma once

#include <memory>
#include <span>

#include "core/machine.hpp"
#include "core/plan.hpp"

namespace skerry {

/// A loaded island whose images lie on a device. It reads tensors, which are a few numbers or a table, from the host.
class DeviceExecutable : public Executable {
 public:
  /// Runs the calls together, and has finished them when it returns. It allocates the outputs that are empty, so that
  /// those of successive calls lie side by side.
  virtual void run_batch(std::span<Call> calls) const = 0;
  void run(Call& call) const final { run_batch({&call, 1}); }
};

/// What a backend adds in order to run its islands on a device too.
class DeviceBackend {
 public:
  /// Null if the backend runs on the processor only.
  static const DeviceBackend* of(const Backend& backend) { return dynamic_cast<const DeviceBackend*>(&backend); }
  virtual ~DeviceBackend() = default;

  /// The code serves every device of this kind, and none need be present. `host` is null for this machine.
  virtual Bytes compile_on(Target::Api api, const Island& island, const Machine* host) const = 0;
  virtual std::unique_ptr<DeviceExecutable> load_on(const Target& target, const Island& island,
                                                    const Bytes& code) const = 0;
};

/// Whether an island on a device leaves an output of this type there. Pictures stay, and reductions come to the host.
bool stays_on_device(const Type& output);

/// Moves to the target each step whose backend can go there.
void move_to_target(Plan& plan, const Target& target);

}  // namespace skerry
