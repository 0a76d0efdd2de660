// Collects the launches that sweeps ask for, and starts those of many calls together.
//
// For 20 regions whose sweep has the kernels A and B, the host code runs 20 times and asks for A, B, A, B... Nothing is
// started meanwhile. Then all tables go up in one copy, the 20 runs of A are one launch, and those of B another.
#pragma once

#include <HalideRuntime.h>

#include <bit>
#include <exception>
#include <map>
#include <span>

#include "backends/halide/load/device/requests.hpp"
#include "backends/halide/load/kernels.hpp"
#include "gpu/device.hpp"

namespace skerry::halide {

class Launcher {
 public:
  explicit Launcher(gpu::Device& device) : queue_(device) {}

  /// What is recorded from now on is independent of what came before. If much is waiting, that is run first.
  void begin_call();
  /// Keeps a value that only passes between sweeps until its kernels have run.
  void keep(const Data& temporary);

  /// These two are about the next sweep. The first says that a buffer's `host` is an address on the device, and the
  /// second that kernels write it and the host needs it at once. Any other that the host has is uploaded.
  void bind(const halide_buffer_t* buffer) {
    places_[buffer] = {Place::given, std::bit_cast<std::uint64_t>(buffer->host)};
  }
  void bind_result(const halide_buffer_t* buffer);
  /// Runs a sweep's host code.
  void record(const Kernels& kernels, std::size_t sweep, gpu::Module& module, std::span<void* const> arguments);

  /// Runs all that has been recorded, and waits for it.
  void flush();

 private:
  /// Where a buffer lies: at an address, at an offset among the tables, or in one of the call's stages.
  struct Place {
    enum Kind : std::uint8_t { given, table, stage } kind = given;
    std::uint64_t number = 0;
  };
  struct Recorded {
    gpu::Module* module;
    gpu::Launch launch;
    /// For each argument. Only a buffer has another than `given`.
    std::vector<Place::Kind> kinds;
  };
  /// Memory between two kernels. A later stage of the same call takes it over once it has been released.
  struct Stage {
    std::size_t bytes = 0;
    bool in_use = false;
  };
  struct RecordedCall {
    std::vector<Recorded> launches;
    std::vector<Stage> stages;
  };

  static int serve(void* user_context, int request, std::uint8_t* closure) noexcept;
  void add(const LaunchRequest& request);
  void release(const halide_buffer_t* buffer);
  Place place_of(const halide_buffer_t& buffer);
  void resolve_addresses();
  void launch_together(std::size_t position);

  gpu::Module* module_ = nullptr;
  std::map<const halide_buffer_t*, Place> places_;
  std::vector<const halide_buffer_t*> results_;
  /// It cannot be thrown through the sweep's code.
  std::exception_ptr error_;

  std::vector<RecordedCall> calls_;
  std::vector<std::byte> tables_;
  std::vector<Data> temporaries_;
  std::size_t waiting_bytes_ = 0;
  /// Last, so that its kernels end before their memory goes.
  gpu::Queue queue_;
};

/// Rounded up to where a device wants a buffer to start.
constexpr std::size_t aligned(std::size_t bytes) { return (bytes + 255) / 256 * 256; }

}  // namespace skerry::halide
