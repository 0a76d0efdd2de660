// Many runs of a kernel as one launch. Its grid gets a third axis, with a layer for each run, and each layer reads its
// own row of a table:
//
//   blocks along x, blocks along y, first argument, second argument, ...      64 bits each
//
// A block beyond its run's own grid returns at once. So any kernel can be batched, whatever its sizes and its tables.
#pragma once

#include "gpu/driver.hpp"

namespace skerry::gpu {

struct Batch {
  explicit Batch(std::span<const Launch* const> runs);

  /// The first two axes fit the largest run.
  std::array<unsigned, 3> blocks{};
  std::vector<std::uint64_t> table;
};

/// The places in a row before the arguments.
inline constexpr std::size_t batch_header = 2;

/// Halide's PTX, with kernels whose one parameter is the table.
std::string batched_ptx(std::string_view code);

/// Halide's OpenCL C, with kernels that take their buffers, the table, and the block's memory. OpenCL has no addresses,
/// so the runs share their buffers, and the table has an offset in bytes for each.
std::string batched_opencl(std::string_view code);

}  // namespace skerry::gpu
