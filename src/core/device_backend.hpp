// What a backend adds in order to run islands on a GPU.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/machine.hpp"
#include "core/plan.hpp"

namespace skerry {

/// A loaded island whose images lie on a device. The runtime moves them, as `transfers.hpp` decides. Tensors are the
/// island's own business: it reads them from the host, and leaves them there.
class DeviceExecutable : public Executable {
 public:
  /// Each plane of an image, in the device's memory. Any other value has none.
  using Planes = std::vector<Owner>;

  virtual Planes upload(const Image& from) const = 0;
  /// Waits for the kernels that write the planes.
  virtual void download(const Planes& from, const Image& to) const = 0;
  /// Starts the kernels, and returns the planes of the outputs. Of the images in `call`, only the sizes are read.
  virtual std::vector<Planes> start(Call& call, std::vector<Planes> inputs) const = 0;

 private:
  void run(Call& call) const final;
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

/// Moves to the target each step whose backend can go there.
void move_to_target(Plan& plan, const Target& target);

}  // namespace skerry
