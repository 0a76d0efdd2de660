// Runs a sweep: binds its arguments to a call's data, cuts the picture into strips of rows, and calls the kernel for
// each.
//
// Take a 1920x1080 picture whose sweep keeps 3 bytes a pixel between two 5x5 filters. Those 6 MB would not stay in the
// cache, so `count_strips` makes 22 strips of about 49 rows and 280 KB each. The second filter needs 2 rows above and
// below its strip (the halo), which each strip computes for itself. So strips share nothing, and may run on any thread.
//
// A kernel sees each input whole, and each output as only the strip's rows. It computes whole vectors: on a row of 70
// pixels with 32 lanes, they start at columns 0, 32 and 38. A picture narrower than one vector leaves no room for that,
// so it is copied to padded rows first, and an output is copied back afterwards.

#include "backends/halide/load/strips.hpp"

#include <HalideRuntime.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

#include "core/fail.hpp"

namespace skerry::halide {
namespace {

using Role = KernelArgument::Role;

/// What a strip keeps should stay in the second-level cache, beside the rows that stream through it.
constexpr std::int64_t strip_bytes = 256 << 10;
/// The least work, in the units of `Sweep::Tiling`, that is worth handing to another thread: about 20 microseconds.
constexpr std::int64_t task_work = 2'000'000;
constexpr std::int64_t max_tasks = 64;

/// Rows of interleaved elements, in one layer or, for NCHW, one for each channel. Strides are in elements.
struct Rows {
  std::byte* data = nullptr;
  int element_size = 1;
  int channels = 1;
  Size size;
  int layers = 1;
  std::int64_t stride = 0;
  std::int64_t layer_stride = 0;

  std::byte* row(int y, int layer = 0) const { return data + (((y * stride) + (layer * layer_stride)) * element_size); }
};

Size size_of_picture(const Type& type, Layout layout) {
  if (type.kind() == Kind::image) return type.size();
  const std::int64_t* last = type.shape().end() - (layout == Layout::nchw ? 1 : 2);
  return {static_cast<int>(last[0]), static_cast<int>(last[-1])};
}

/// `Image::plane` is for the processor, and quicker than a tensor.
Plane plane_of(const Image& image, int index) {
  if (!image.space().is_device()) return image.plane(index);
  const Tensor plane = image.tensor(index);
  return {plane.address(), plane.strides()[0]};
}

Rows rows_of(const Data& data, const Type& type, int index) {
  Rows rows{.element_size = static_cast<int>(size_of(type.dtype()))};
  if (type.kind() == Kind::image) {
    const Plane plane = plane_of(data.image(), index);
    rows.data = plane.data;
    rows.channels = type.format().plane_channels(index);
    rows.size = type.format().plane_size(index, type.size());
    rows.stride = plane.stride / rows.element_size;
  } else {
    const auto layout = static_cast<Layout>(index);
    rows.data = data.tensor().address();
    rows.size = size_of_picture(type, layout);
    if (layout == Layout::nchw)
      rows.layers = static_cast<int>(type.shape().end()[-3]);
    else
      rows.channels = static_cast<int>(type.shape().end()[-1]);
    rows.stride = std::int64_t{rows.size.width} * rows.channels;
  }
  rows.layer_stride = rows.stride * rows.size.height;
  if (rows.layer_stride * rows.layers > std::numeric_limits<std::int32_t>::max())
    fail("{} has too many elements for a fused kernel; cut it into tiles, or use the backend opencv", to_string(type));
  return rows;
}

void allocate(Rows& rows, int columns, Scratch& scratch) {
  rows.stride = std::int64_t{columns} * rows.channels;
  rows.layer_stride = rows.stride * rows.size.height;
  rows.data = scratch.make<std::byte>(rows.layer_stride * rows.layers * rows.element_size).data();
}

void copy(const Rows& from, const Rows& to) {
  const auto bytes = static_cast<std::size_t>(from.size.width) * from.channels * from.element_size;
  for (int layer = 0; layer < from.layers; ++layer)
    for (int y = 0; y < from.size.height; ++y) std::memcpy(to.row(y, layer), from.row(y, layer), bytes);
}

/// What a sweep does for a whole picture.
struct Load {
  Load(const Sweep& sweep, std::span<const Type> types) {
    add(sweep.tiling, types);
    for (const Sweep::Tiling& source : sweep.sources) add(source, types);
  }

  void add(const Sweep::Tiling& tiling, std::span<const Type> types) {
    const Size size = size_of_picture(types[tiling.swept], tiling.layout);
    const std::int64_t pixels = std::int64_t{size.width} * size.height;
    scratch += pixels * tiling.scratch;
    work += pixels * tiling.work;
    halo += static_cast<double>(tiling.halo) / size.height;
  }

  std::int64_t scratch = 0;
  std::int64_t work = 0;
  /// As a share of the rows.
  double halo = 0;
};

/// It depends on the sizes alone, so that sums of floats do not change with the number of threads.
int count_strips(const Load& load, int rows) {
  const auto with_rows = [&](int per_halo_row) {
    return static_cast<std::int64_t>(1 / std::max(8.0 / rows, per_halo_row * load.halo));
  };
  // Each strip computes its halo again. That is worth more to stay in the cache than to feed more threads.
  const std::int64_t for_cache = std::min(load.scratch / strip_bytes, with_rows(4));
  const std::int64_t for_threads = std::min({load.work / task_work, max_tasks, with_rows(load.scratch > 0 ? 16 : 2)});
  const auto strips = static_cast<int>(std::max(for_cache, for_threads));
  return std::max(1, strips - (strips % 2));
}

void merge_partials(const Rows& partials, Merge merge, Size swept, const Tensor& result) {
  for (int i = 0; i < partials.size.width; ++i) {
    const auto part = [&](int strip) { return reinterpret_cast<const double*>(partials.row(strip))[i]; };
    double total = part(0);
    for (int strip = 1; strip < partials.size.height; ++strip) {
      if (merge == Merge::min)
        total = std::min(total, part(strip));
      else
        total = merge == Merge::max ? std::max(total, part(strip)) : total + part(strip);
    }
    if (merge == Merge::mean) total *= 1 / (static_cast<double>(swept.width) * swept.height);
    if (merge == Merge::root_of_sum) total = std::sqrt(total);
    if (result.dtype() == DType::i32)
      result.values<std::int32_t>()[i] = static_cast<std::int32_t>(total);
    else
      result.values<double>()[i] = total;
  }
}

/// A sweep with its arguments bound to one call's data.
class BoundSweep {
 public:
  BoundSweep(const Sweep& sweep, const IslandCall& run)
      : sweep_(sweep),
        run_(run),
        size_(size_of_picture(run.call.types[sweep.tiling.swept], sweep.tiling.layout)),
        load_(sweep, run.call.types),
        strips_(count_strips(load_, size_.height)),
        bound_(run.scratch.make<Rows>(sweep.arguments.size())) {
    // Made in place: copying fields that were just written stalls the processor, for a tenth of a small call.
    for (std::size_t i = 0; i < bound_.size(); ++i) new (&bound_[i]) Rows(bind(sweep.arguments[i]));
  }

  int strips() const { return strips_; }
  bool worth_threads() const { return strips_ > 1 && load_.work >= 2 * task_work; }

  void run_strip(int strip, const std::function<void(void**)>& kernel) const {
    Scratch scratch;
    const std::span<ArgumentStorage> storage = scratch.make<ArgumentStorage>(bound_.size());
    const std::span<void*> addresses = scratch.make<void*>(bound_.size());
    for (std::size_t i = 0; i < bound_.size(); ++i)
      addresses[i] = marshal(sweep_.arguments[i], bound_[i], strip, storage[i]);
    kernel(addresses.data());
  }

  /// Copies padded outputs back, and merges the strips' partial results.
  void finish() const {
    for (std::size_t i = 0; i < bound_.size(); ++i) {
      const KernelArgument& argument = sweep_.arguments[i];
      if (argument.role == Role::strip && narrow(bound_[i])) copy(bound_[i], rows(argument));
      if (argument.role == Role::partial)
        merge_partials(bound_[i], static_cast<Merge>(argument.index), size_, run_.values[argument.value]->tensor());
    }
  }

 private:
  struct ArgumentStorage {
    halide_buffer_t buffer;
    std::array<halide_dimension_t, 3> dimensions;
    std::int32_t number;
  };

  bool narrow(const Rows& rows) const { return rows.size.width < sweep_.tiling.min_columns; }
  Rows rows(const KernelArgument& argument) const {
    return rows_of(*run_.values[argument.value], run_.call.types[argument.value], argument.index);
  }

  Rows padded_rows(const KernelArgument& argument) {
    Rows padded = rows(argument);
    if (!narrow(padded)) return padded;
    allocate(padded, sweep_.tiling.min_columns, run_.scratch);
    if (argument.role == Role::plane) copy(rows(argument), padded);
    return padded;
  }

  Rows bind(const KernelArgument& argument) {
    const Type& type = run_.call.types[argument.value];
    switch (argument.role) {
      case Role::plane:
      case Role::strip:
        return padded_rows(argument);
      case Role::elements:
        return {.data = run_.values[argument.value]->tensor().data(),
                .element_size = static_cast<int>(size_of(type.dtype())),
                .size = {static_cast<int>(type.shape().elements()), 1}};
      case Role::table:
        return table(argument);
      case Role::partial: {
        const auto count = static_cast<int>(type.shape().elements());
        Rows partials{.element_size = sizeof(double), .size = {count, strips_}};
        allocate(partials, count, run_.scratch);
        return partials;
      }
      case Role::width:
      case Role::height:
        return {.size = size_of_picture(type, static_cast<Layout>(argument.index))};
      default:
        return {.size = size_};
    }
  }

  /// The tables of one node are neighbours among the arguments.
  Rows table(const KernelArgument& argument) {
    if (argument.value != node_call_value_) {
      node_call_value_ = argument.value;
      NodeCall::Wanted wanted;
      for (const KernelArgument& other : sweep_.arguments)
        if (other.role == Role::table && other.value == argument.value) wanted.set(other.index);
      node_call_.emplace(run_.island, run_.call, argument.value, wanted, run_.scratch);
      (*run_.table_makers[argument.value])(*node_call_);
    }
    const NodeCall::Table& made = node_call_->table(argument.index);
    return {.data = static_cast<std::byte*>(made.data),
            .element_size = made.element_size,
            .size = {made.columns, made.rows},
            .stride = made.columns};
  }

  /// Puts the argument in the form that a kernel takes for this strip, and returns its address.
  void* marshal(const KernelArgument& argument, const Rows& rows, int strip, ArgumentStorage& storage) const {
    const auto start = [&](int of) { return static_cast<int>(std::int64_t{rows.size.height} * of / strips_); };
    const auto number = [&](int value) {
      storage.number = value;
      return &storage.number;
    };
    int first = 0;
    int count = rows.size.height;
    if (argument.role >= Role::first_row) {
      first = start(strip);
      count = start(strip + 1) - first;
    }
    switch (argument.role) {
      case Role::width:
        return number(rows.size.width);
      case Role::height:
      case Role::rows:
        return number(count);
      case Role::first_row:
        return number(first);
      case Role::min_columns:
        return number(sweep_.tiling.min_columns);
      default:
        break;
    }
    const bool picture = argument.role == Role::plane || argument.role == Role::strip;
    const int columns = std::max(rows.size.width, picture ? sweep_.tiling.min_columns : 0);
    storage.dimensions = {{{0, columns * rows.channels, 1},
                           {first, count, static_cast<std::int32_t>(rows.stride)},
                           {0, rows.layers, static_cast<std::int32_t>(rows.layer_stride)}}};
    storage.buffer.host = reinterpret_cast<std::uint8_t*>(rows.row(first));
    storage.buffer.type.bits = 8 * rows.element_size;
    storage.buffer.dimensions = static_cast<std::int32_t>(storage.dimensions.size());
    storage.buffer.dim = storage.dimensions.data();
    return &storage.buffer;
  }

  const Sweep& sweep_;
  const IslandCall& run_;
  Size size_;
  Load load_;
  int strips_;
  std::span<Rows> bound_;
  std::optional<NodeCall> node_call_;
  int node_call_value_ = -1;
};

}  // namespace

void run_in_strips(const Sweep& sweep, const IslandCall& run, const std::function<void(void**)>& kernel) {
  const BoundSweep bound(sweep, run);
  const auto run_strip = [&](int strip) { bound.run_strip(strip, kernel); };
  if (bound.worth_threads() && tbb::this_task_arena::max_concurrency() > 1) {
    // Isolated, or a thread that waits here could take up another frame's step, and block on what this one holds.
    tbb::this_task_arena::isolate([&] { tbb::parallel_for(0, bound.strips(), run_strip); });
  } else {
    for (int strip = 0; strip < bound.strips(); ++strip) run_strip(strip);
  }
  bound.finish();
}

}  // namespace skerry::halide
