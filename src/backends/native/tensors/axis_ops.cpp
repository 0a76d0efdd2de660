// Kernels that work along one axis. Each sees its tensor as a stack of matrices, and works down their columns. It reads
// a matrix row by row, which is the order of the memory; a matrix of one column is a vector, and has a loop of its own.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>

#include "backends/native/tensors/elements.hpp"
#include "backends/native/tensors/loops.hpp"
#include "core/kernel_table.hpp"
#include "ops/tensors/rules.hpp"

namespace skerry::tensors {
namespace {

struct Matrices {
  Matrices(const Operation& operation, const Shape& shape) {
    const std::size_t axis = checked_axis(operation.params.integer("axis"), shape.size());
    count = axes_between(shape, 0, axis).elements();
    rows = shape[axis];
    columns = axes_between(shape, axis + 1, shape.size()).elements();
  }

  std::int64_t size() const { return rows * columns; }

  std::int64_t count;
  std::int64_t rows;
  std::int64_t columns;
};

/// The partial results for this many columns fit the first-level cache.
constexpr std::int64_t band = 2048;
/// A search takes this many rows at once, and so stores its partial results less often.
constexpr int group = 4;

/// Calls `action` with a band of columns: its first element's offset, its first result's offset, and its width.
template <class Action>
void for_each_band(const Matrices& in, const Action& action) {
  if (in.columns == 0) return;
  with_widest_vectors([&] {
    for (std::int64_t matrix = 0; matrix < in.count; ++matrix)
      for (std::int64_t first = 0; first < in.columns; first += band)
        action((matrix * in.size()) + first, (matrix * in.columns) + first, std::min(band, in.columns - first));
  });
}

/// The offsets of a group of rows. Past the end it repeats the last row, which changes no search.
std::array<std::int64_t, group> group_at(const Matrices& in, std::int64_t row) {
  std::array<std::int64_t, group> offsets{};
  for (int k = 0; k < group; ++k) offsets[k] = std::min(row + k, in.rows - 1) * in.columns;
  return offsets;
}

// These take numbers, or vectors of them.
struct Greatest {
  static auto beats(auto a, auto b) { return a > b; }
};
struct Least {
  static auto beats(auto a, auto b) { return a < b; }
};
template <class T>
auto is_nan(T number) {
  return number != number;  // NOLINT(misc-redundant-expression)
}

/// A NaN stays, once it is the best.
template <class Order, class T>
T better(T best, T next) {
  const bool beats = Order::beats(next, best);
  const bool unordered = is_nan(next);
  return (beats | unordered) ? next : best;
}

template <class T>
using Lanes [[gnu::vector_size(16)]] = T;
template <class T>
constexpr std::int64_t lanes = 16 / sizeof(T);

template <class T>
Lanes<T> load(const T* first) {
  Lanes<T> vector;
  std::memcpy(&vector, first, sizeof vector);
  return vector;
}

template <class Mask>
bool any(Mask mask) {
  std::array<std::uint64_t, 2> halves{};
  std::memcpy(halves.data(), &mask, sizeof halves);
  return (halves[0] | halves[1]) != 0;
}

/// Looks for NaN at the cost of an addition. Infinities of both signs look the same, and cost a slower search.
template <class T>
struct NanCheck {
  template <class... Vectors>
  void add([[maybe_unused]] Vectors... vectors) {
    if constexpr (std::is_floating_point_v<T>) sum += (vectors + ...);
  }
  bool suspects() const { return any(is_nan(sum)); }

  Lanes<T> sum{};
};

/// Compilers do not vectorise a search among floats by themselves.
template <class Order, class T>
T best_of(const T* vector, std::int64_t length) {
  if (length >= 2 * lanes<T>) {
    const auto pick = [](Lanes<T> a, Lanes<T> b) { return Order::beats(a, b) ? a : b; };
    // The last two vectors may overlap the others, which changes no extreme.
    Lanes<T> even = load(vector + length - (2 * lanes<T>));
    Lanes<T> odd = load(vector + length - lanes<T>);
    NanCheck<T> check;
    check.add(even, odd);
    for (std::int64_t i = 0; i + (2 * lanes<T>) < length; i += 2 * lanes<T>) {
      const Lanes<T> a = load(vector + i);
      const Lanes<T> b = load(vector + i + lanes<T>);
      even = pick(even, a);
      odd = pick(odd, b);
      check.add(a, b);
    }
    even = pick(even, odd);
    T best = even[0];
    for (int lane = 1; lane < lanes<T>; ++lane) best = Order::beats(best, even[lane]) ? best : even[lane];
    if (!check.suspects()) return best;
  }
  return std::accumulate(vector, vector + length, vector[0], better<Order, T>);
}

template <class Order, class T>
std::int64_t index_of_best(const T* vector, std::int64_t length) {
  const T best = best_of<Order>(vector, length);
  if (is_nan(best)) return std::find_if(vector, vector + length, is_nan<T>) - vector;
  std::int64_t i = 0;
  while (i + (2 * lanes<T>) < length && !any((load(vector + i) == best) | (load(vector + i + lanes<T>) == best)))
    i += 2 * lanes<T>;
  while (vector[i] != best) ++i;
  return i;
}

template <class Order, class T>
void best_in_columns(const T* __restrict first, const Matrices in, std::int64_t width, T* __restrict best) {
  std::copy_n(first, width, best);
  for (std::int64_t row = 1; row < in.rows; row += group) {
    const auto offsets = group_at(in, row);
    for (std::int64_t i = 0; i < width; ++i) {
      T value = best[i];
#pragma GCC unroll 4
      for (int k = 0; k < group; ++k) value = better<Order>(value, first[offsets[k] + i]);
      best[i] = value;
    }
  }
}

template <class Order, class T>
void extremes(const T* values, const Matrices& in, T* out) {
  for_each_band(in, [&](std::int64_t from, std::int64_t to, std::int64_t width) {
    if (in.columns == 1)
      out[to] = best_of<Order>(values + from, in.rows);
    else
      best_in_columns<Order>(values + from, in, width, out + to);
  });
}

/// For a band that is at least a vector wide. It returns false, and gives nothing, if it may have met a NaN.
template <class Order, class T>
bool best_rows_in_vectors(const T* first, const Matrices in, std::int64_t width, std::int64_t* out) {
  // As wide as the elements, so that one mask chooses both.
  using Index = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  struct Leader {
    Lanes<T> value;
    Lanes<Index> index;
  };
  std::array<Leader, band / lanes<T>> leaders;
  const std::int64_t vectors = (width + lanes<T> - 1) / lanes<T>;
  // The last vector may overlap the one before it.
  const auto column = [&](std::int64_t vector) { return std::min(vector * lanes<T>, width - lanes<T>); };
  NanCheck<T> check;
  for (std::int64_t v = 0; v < vectors; ++v) {
    leaders[v] = {load(first + column(v)), Lanes<Index>{}};
    check.add(leaders[v].value);
  }
  for (std::int64_t row = 1; row < in.rows; row += group) {
    const auto offsets = group_at(in, row);
    for (std::int64_t v = 0; v < vectors; ++v) {
      Lanes<T> value = leaders[v].value;
      Lanes<Index> index = leaders[v].index;
      NanCheck<T> in_group;
#pragma GCC unroll 4
      for (int k = 0; k < group; ++k) {
        const Lanes<T> next = load(first + offsets[k] + column(v));
        index = Order::beats(next, value) ? Lanes<Index>{} + static_cast<Index>(row + k) : index;
        value = Order::beats(value, next) ? value : next;
        in_group.add(next);
      }
      leaders[v] = {value, index};
      check.add(in_group.sum);
    }
  }
  if (check.suspects()) return false;
  for (std::int64_t v = 0; v < vectors; ++v)
    for (int lane = 0; lane < lanes<T>; ++lane) out[column(v) + lane] = leaders[v].index[lane];
  return true;
}

template <class Order, class T>
void best_rows(const T* first, const Matrices& in, std::int64_t width, std::int64_t* out) {
  if (width >= lanes<T> && best_rows_in_vectors<Order>(first, in, width, out)) return;
  for (std::int64_t i = 0; i < width; ++i) {
    const auto at = [&](std::int64_t row) { return first[(row * in.columns) + i]; };
    std::int64_t best = 0;
    for (std::int64_t row = 1; row < in.rows && !is_nan(at(best)); ++row)
      if (is_nan(at(row)) || Order::beats(at(row), at(best))) best = row;
    out[i] = best;
  }
}

template <class Order>
void arg_extreme(const Operation& operation, Call& call) {
  const Tensor tensor = widened(call.inputs[0].tensor());
  const Matrices in(operation, tensor.shape());
  auto* out = elements<std::int64_t>(call.outputs[0].tensor());
  with_working_type(tensor.dtype(), [&]<class T>(T) {
    for_each_band(in, [&](std::int64_t from, std::int64_t to, std::int64_t width) {
      if (in.columns == 1)
        out[to] = index_of_best<Order>(elements<T>(tensor) + from, in.rows);
      else
        best_rows<Order>(elements<T>(tensor) + from, in, width, out + to);
    });
  });
}

template <class T, class Sum>
void sums(const T* values, const Matrices& in, Sum* out) {
  for_each_band(in, [&](std::int64_t from, std::int64_t to, std::int64_t width) {
    const auto plus = [](Sum sum, T next) { return sum + static_cast<Sum>(next); };
    if (in.columns == 1) {
      out[to] = std::accumulate(values + from, values + from + in.rows, Sum{0}, plus);
      return;
    }
    Sum* __restrict totals = out + to;
    std::fill_n(totals, width, 0);
    for (std::int64_t row = 0; row < in.rows; ++row) {
      const T* __restrict next = values + from + (row * in.columns);
      for (std::int64_t i = 0; i < width; ++i) totals[i] = plus(totals[i], next[i]);
    }
  });
}

void reduce_axis(const Operation& operation, Call& call) {
  const Tensor tensor = widened(call.inputs[0].tensor());
  const Matrices in(operation, tensor.shape());
  const Tensor& output = call.outputs[0].tensor();
  const std::string_view kind = operation.params.text("kind");
  const bool chooses = kind == "min" || kind == "max";
  const Tensor out =
      staging_for(output, chooses ? tensor.dtype() : (is_float(output.dtype()) ? DType::f64 : DType::i64));
  with_working_type(tensor.dtype(), [&]<class T>(T) {
    if (kind == "max") return extremes<Greatest>(elements<T>(tensor), in, elements<T>(out));
    if (kind == "min") return extremes<Least>(elements<T>(tensor), in, elements<T>(out));
    if constexpr (std::is_integral_v<T>)
      if (out.dtype() == DType::i64) return sums(elements<T>(tensor), in, elements<std::uint64_t>(out));
    sums(elements<T>(tensor), in, elements<double>(out));
  });
  if (kind == "mean")
    for (double& sum : out.values<double>()) sum /= static_cast<double>(in.rows);
  convert(out, output);
}

template <class T>
void softmax_of(const T* values, const Matrices& in, T* out) {
  std::vector<T> most(in.columns);
  std::vector<double> totals(in.columns);
  Matrices one = in;
  one.count = 1;
  for (std::int64_t matrix = 0; matrix < in.count; ++matrix, values += in.size(), out += in.size()) {
    extremes<Greatest>(values, one, most.data());
    for (std::int64_t row = 0; row < in.size(); row += in.columns)
      for (std::int64_t i = 0; i < in.columns; ++i) out[row + i] = std::exp(values[row + i] - most[i]);
    sums(out, one, totals.data());
    for (std::int64_t row = 0; row < in.size(); row += in.columns)
      for (std::int64_t i = 0; i < in.columns; ++i) out[row + i] /= static_cast<T>(totals[i]);
  }
}

void softmax(const Operation& operation, Call& call) {
  const Tensor& output = call.outputs[0].tensor();
  if (output.elements() == 0) return;
  const Tensor out = staging_for(output, working_type(output.dtype()));
  const Tensor logits = as_type(call.inputs[0].tensor(), out.dtype());
  const Matrices in(operation, logits.shape());
  if (out.dtype() == DType::f32)
    softmax_of(elements<float>(logits), in, elements<float>(out));
  else
    softmax_of(elements<double>(logits), in, elements<double>(out));
  convert(out, output);
}

/// Puts the `k` best rows of a column first in `order`.
template <class T>
void rank_rows(const T* column, const Matrices& in, std::int64_t k, std::vector<std::int64_t>& order) {
  std::iota(order.begin(), order.end(), 0);
  std::partial_sort(order.begin(), order.begin() + k, order.end(), [&](std::int64_t i, std::int64_t j) {
    const T a = column[i * in.columns];
    const T b = column[j * in.columns];
    if (a < b || a > b) return a > b;
    return is_nan(a) == is_nan(b) ? i < j : is_nan(a);
  });
}

void top_k(const Operation& operation, Call& call) {
  const Tensor tensor = widened(call.inputs[0].tensor());
  const Matrices in(operation, tensor.shape());
  const Type& type = call.types.back().fields()[0].second;
  const Tensor values(tensor.dtype(), type.shape());
  const Tensor indices(DType::i64, type.shape());
  const std::int64_t k = Matrices(operation, type.shape()).rows;
  std::vector<std::int64_t> order(values.elements() == 0 ? 0 : in.rows);
  with_working_type(tensor.dtype(), [&]<class T>(T) {
    for (std::int64_t matrix = 0; matrix < in.count && !order.empty(); ++matrix) {
      for (std::int64_t i = 0; i < in.columns; ++i) {
        const T* column = elements<T>(tensor) + (matrix * in.size()) + i;
        rank_rows(column, in, k, order);
        for (std::int64_t rank = 0; rank < k; ++rank) {
          const std::int64_t at = (((matrix * k) + rank) * in.columns) + i;
          elements<T>(values)[at] = column[order[rank] * in.columns];
          elements<std::int64_t>(indices)[at] = order[rank];
        }
      }
    }
  });
  call.outputs[0] = Record{{"values", as_type(values, type.dtype())}, {"indices", indices}};
}

const bool added = add_kernel("native", {"reduce_axis", reduce_axis}) &&
                   add_kernel("native", {"argmax", arg_extreme<Greatest>}) &&
                   add_kernel("native", {"argmin", arg_extreme<Least>}) && add_kernel("native", {"softmax", softmax}) &&
                   add_kernel("native", {"top_k", top_k});

}
}
