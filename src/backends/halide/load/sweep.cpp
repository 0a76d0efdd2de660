#include "backends/halide/load/sweep.hpp"

#include <HalideRuntime.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

#include "backends/halide/load/tables.hpp"
#include "core/fail.hpp"

namespace skerry::halide {
namespace {

using Role = KernelArgument::Role;

/// What a strip keeps should stay in the second-level cache, beside the rows that stream through it.
constexpr std::int64_t strip_bytes = 256 << 10;
/// The least work, in the units of `Pass::Figures`, that is worth handing to another thread: about 20 microseconds.
constexpr std::int64_t task_work = 2'000'000;
constexpr std::int64_t most_tasks = 64;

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

Rows rows_of(const Data& data, const Type& type, int index) {
  Rows rows{.element_size = static_cast<int>(size_of(type.dtype()))};
  if (type.kind() == Kind::image) {
    const Plane& plane = data.image().plane(index);
    rows.data = plane.data;
    rows.channels = type.format().plane_channels(index);
    rows.size = type.format().plane_size(index, type.size());
    rows.stride = plane.stride / rows.element_size;
  } else {
    const auto layout = static_cast<Layout>(index);
    rows.data = data.tensor().data();
    rows.size = size_of_picture(type, layout);
    (layout == Layout::nchw ? rows.layers : rows.channels) =
        static_cast<int>(type.shape().end()[layout == Layout::nchw ? -3 : -1]);
    rows.stride = std::int64_t{rows.size.width} * rows.channels;
  }
  rows.layer_stride = rows.stride * rows.size.height;
  if (rows.layer_stride * rows.layers > std::numeric_limits<std::int32_t>::max())
    fail("{} has too many elements for a fused kernel; cut it into tiles, or use the backend opencv", to_string(type));
  return rows;
}

Rows widened(Rows rows, int columns, Scratch& scratch) {
  rows.stride = std::int64_t{columns} * rows.channels;
  rows.layer_stride = rows.stride * rows.size.height;
  rows.data = scratch.make<std::byte>(rows.layer_stride * rows.layers * rows.element_size).data();
  return rows;
}

void copy(const Rows& from, const Rows& to) {
  const auto bytes = static_cast<std::size_t>(from.size.width) * from.channels * from.element_size;
  for (int layer = 0; layer < from.layers; ++layer)
    for (int y = 0; y < from.size.height; ++y) std::memcpy(to.row(y, layer), from.row(y, layer), bytes);
}

/// It depends on the size alone, so that sums of floats do not change with the number of threads.
int count_strips(const Pass::Figures& figures, Size size) {
  const std::int64_t pixels = std::int64_t{size.width} * size.height;
  const auto with_rows = [&](int per_halo_row) -> std::int64_t {
    return size.height / std::max(8, per_halo_row * figures.halo);
  };
  // Each strip computes its halo again. That is worth more to stay in the cache than to feed more threads.
  const std::int64_t for_cache = std::min(pixels * figures.scratch / strip_bytes, with_rows(4));
  const std::int64_t for_threads =
      std::min({pixels * figures.work / task_work, most_tasks, with_rows(figures.scratch > 0 ? 16 : 2)});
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

/// A pass with its arguments bound to one call's data.
class Sweep {
 public:
  Sweep(const Pass& pass, const IslandCall& run)
      : pass_(pass),
        run_(run),
        size_(size_of_picture(run.call.types[pass.figures.swept], pass.figures.layout)),
        strips_(count_strips(pass.figures, size_)),
        bound_(run.scratch.make<Rows>(pass.arguments.size())) {
    for (std::size_t i = 0; i < bound_.size(); ++i) bound_[i] = bind(pass.arguments[i]);
  }

  int strips() const { return strips_; }
  bool worth_threads() const {
    return strips_ > 1 && std::int64_t{size_.width} * size_.height * pass_.figures.work >= 2 * task_work;
  }

  void run_strip(int strip, const std::function<void(void**)>& kernel) const {
    Scratch scratch;
    const std::span<Passed> passed = scratch.make<Passed>(bound_.size());
    const std::span<void*> addresses = scratch.make<void*>(bound_.size());
    for (std::size_t i = 0; i < bound_.size(); ++i)
      addresses[i] = pass(pass_.arguments[i], bound_[i], strip, passed[i]);
    kernel(addresses.data());
  }

  /// Moves what the strips wrote aside to where it belongs.
  void finish() const {
    for (std::size_t i = 0; i < bound_.size(); ++i) {
      const KernelArgument& argument = pass_.arguments[i];
      if (argument.role == Role::strip && narrow(bound_[i])) copy(bound_[i], rows(argument));
      if (argument.role == Role::partial)
        merge_partials(bound_[i], static_cast<Merge>(argument.index), size_, run_.values[argument.value]->tensor());
    }
  }

 private:
  struct Passed {
    halide_buffer_t buffer;
    std::array<halide_dimension_t, 3> dimensions;
    std::int32_t number;
  };

  bool narrow(const Rows& rows) const { return rows.size.width < pass_.figures.least_columns; }
  Rows rows(const KernelArgument& argument) const {
    return rows_of(*run_.values[argument.value], run_.call.types[argument.value], argument.index);
  }

  Rows bind(const KernelArgument& argument) {
    const Type& type = run_.call.types[argument.value];
    switch (argument.role) {
      case Role::plane:
      case Role::strip: {
        const Rows own = rows(argument);
        if (!narrow(own)) return own;
        const Rows wide = widened(own, pass_.figures.least_columns, run_.scratch);
        if (argument.role == Role::plane) copy(own, wide);
        return wide;
      }
      case Role::elements:
        return {.data = run_.values[argument.value]->tensor().data(),
                .element_size = static_cast<int>(size_of(type.dtype())),
                .size = {static_cast<int>(type.shape().elements()), 1}};
      case Role::table:
        return table(argument);
      case Role::partial: {
        const auto count = static_cast<int>(type.shape().elements());
        return widened({.element_size = sizeof(double), .size = {count, strips_}}, count, run_.scratch);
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
    if (argument.value != tabled_value_) {
      tabled_value_ = argument.value;
      tabled_.emplace(run_.island, run_.call, argument.value, run_.scratch);
      find_tables(tabled_->operation().op->name)(*tabled_);
    }
    const NodeCall::Table& made = tabled_->table(argument.index);
    return {.data = static_cast<std::byte*>(made.data),
            .element_size = made.element_size,
            .size = {made.columns, made.rows},
            .stride = made.columns};
  }

  void* pass(const KernelArgument& argument, const Rows& rows, int strip, Passed& passed) const {
    const auto start = [&](int of) { return static_cast<int>(std::int64_t{rows.size.height} * of / strips_); };
    const auto number = [&](int value) { return &(passed.number = value); };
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
      case Role::least_columns:
        return number(pass_.figures.least_columns);
      default:
        break;
    }
    const bool picture = argument.role == Role::plane || argument.role == Role::strip;
    const int columns = std::max(rows.size.width, picture ? pass_.figures.least_columns : 0);
    passed.dimensions = {{{0, columns * rows.channels, 1},
                          {first, count, static_cast<std::int32_t>(rows.stride)},
                          {0, rows.layers, static_cast<std::int32_t>(rows.layer_stride)}}};
    passed.buffer.host = reinterpret_cast<std::uint8_t*>(rows.row(first));
    passed.buffer.type.bits = 8 * rows.element_size;
    passed.buffer.dimensions = static_cast<std::int32_t>(passed.dimensions.size());
    passed.buffer.dim = passed.dimensions.data();
    return &passed.buffer;
  }

  const Pass& pass_;
  const IslandCall& run_;
  Size size_;
  int strips_;
  std::span<Rows> bound_;
  std::optional<NodeCall> tabled_;
  int tabled_value_ = -1;
};

}  // namespace

void sweep(const Pass& pass, const IslandCall& run, const std::function<void(void**)>& kernel) {
  const Sweep bound(pass, run);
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
