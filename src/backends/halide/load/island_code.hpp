// What the compiler hands to the loader. Bundles store `KernelArgument` and `Sweep::Tiling` as raw bytes, so changing
// their layout or their enumerators needs a new `oldest_plan_version`.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "skerry/backend.hpp"

namespace skerry::halide {

/// How a tensor's last three axes hold a picture.
enum class Layout : std::int32_t { nchw, nhwc };

/// How the strips' partial results become a reduction's result.
enum class Merge : std::int32_t { sum, mean, root_of_sum, min, max };

/// What the caller sweeps for one argument of a kernel. `value` is the number of a value in the island.
struct KernelArgument {
  enum class Role : std::int32_t {
    /// Buffers that are read: plane `index` of an image, the elements of a tensor, or table `index` of a node.
    plane,
    elements,
    table,
    /// Numbers: a value's size, which for a tensor follows from the layout `index`, and the strip's rows in the value.
    width,
    height,
    first_row,
    rows,
    min_columns,
    /// Buffers that are written: a strip of plane `index` (for a tensor, the layout), or its part of a reduction, for
    /// which `index` is the merge.
    strip,
    partial,
  };

  Role role = Role::plane;
  std::int32_t value = 0;
  std::int32_t index = 0;

  bool operator==(const KernelArgument&) const = default;
};

/// One traversal of a picture, top to bottom. Its kernel computes one strip of rows at a call.
struct Sweep {
  /// What the loader needs in order to cut the picture into strips.
  struct Tiling {
    /// A value whose rows the strips divide, and its layout if it is a tensor.
    std::int32_t swept = 0;
    Layout layout = Layout::nchw;
    /// The widest vector. Narrower pictures are padded to it.
    std::int32_t min_columns = 1;
    /// The rows that a strip computes again, above and below together.
    std::int32_t halo = 0;
    /// For each pixel: the bytes kept for a strip, and a rough count of operations.
    std::int32_t scratch = 0;
    std::int32_t work = 0;
  };

  Tiling tiling;
  std::vector<KernelArgument> arguments;
  /// What it does before each resize, for the pixels and rows of that resize's source. Their `min_columns` is 0.
  std::vector<Tiling> sources;
};

/// A compiled island: sweeps that run one after the other, and a shared object with a kernel for each.
struct IslandCode {
  std::vector<Sweep> sweeps;
  Bytes shared_object;
  /// For a device: OpenCL C or PTX for each sweep. The shared object then only starts those kernels.
  std::vector<std::string> device_code;
};

/// The symbol of a sweep's kernel, which stored bundles have too.
std::string kernel_name(std::size_t sweep);

Bytes to_bytes(const IslandCode& compiled);
IslandCode island_code_from(const Bytes& bytes);

}  // namespace skerry::halide
