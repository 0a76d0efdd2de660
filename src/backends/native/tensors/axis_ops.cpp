// Kernels that work along one axis. Each sees its tensor as a stack of matrices, and works down their columns. It reads
// a matrix row by row, which is the order of the memory; a matrix of one column is a vector, and has a loop of its own.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "backends/native/tensors/elements.hpp"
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

/// Calls `action` with a band of columns: its first element's offset, its first result's offset, and its width.
template <class Action>
void for_each_band(const Matrices& in, const Action& action) {
  for (std::int64_t matrix = 0; matrix < in.count; ++matrix)
    for (std::int64_t first = 0; first < in.columns; first += band)
      action((matrix * in.size()) + first, (matrix * in.columns) + first, std::min(band, in.columns - first));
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
  return (Order::beats(next, best) | is_nan(next)) ? next : best;
}

template <class T>
using Lanes [[gnu::vector_size(16)]] = T;

template <class T>
Lanes<T> load(const T* first) {
  Lanes<T> lanes;
  std::memcpy(&lanes, first, sizeof lanes);
  return lanes;
}

template <class Mask>
bool any(Mask mask) {
  std::array<std::uint64_t, 2> halves{};
  std::memcpy(halves.data(), &mask, sizeof halves);
  return (halves[0] | halves[1]) != 0;
}

/// Compilers do not vectorise a search among floats by themselves.
template <class Order, class T>
T best_of(const T* vector, std::int64_t length) {
  constexpr std::int64_t lanes = sizeof(Lanes<T>) / sizeof(T);
  if (length >= 2 * lanes) {
    const auto pick = [](Lanes<T> a, Lanes<T> b) { return Order::beats(a, b) ? a : b; };
    // The last two vectors may overlap the others, which changes no extreme.
    Lanes<T> even = load(vector + length - (2 * lanes));
    Lanes<T> odd = load(vector + length - lanes);
    auto unordered = is_nan(even) | is_nan(odd);
    for (std::int64_t i = 0; i + (2 * lanes) < length; i += 2 * lanes) {
      const Lanes<T> a = load(vector + i);
      const Lanes<T> b = load(vector + i + lanes);
      even = pick(even, a);
      odd = pick(odd, b);
      unordered |= is_nan(a) | is_nan(b);
    }
    even = pick(even, odd);
    T best = even[0];
    for (int lane = 1; lane < lanes; ++lane) best = Order::beats(best, even[lane]) ? best : even[lane];
    if (!any(unordered)) return best;
  }
  return std::accumulate(vector, vector + length, vector[0], better<Order, T>);
}

template <class Order, class T>
std::int64_t index_of_best(const T* vector, std::int64_t length) {
  constexpr std::int64_t lanes = sizeof(Lanes<T>) / sizeof(T);
  const T best = best_of<Order>(vector, length);
  if (is_nan(best)) return std::find_if(vector, vector + length, is_nan<T>) - vector;
  std::int64_t i = 0;
  while (i + (2 * lanes) < length && !any((load(vector + i) == best) | (load(vector + i + lanes) == best)))
    i += 2 * lanes;
  while (vector[i] != best) ++i;
  return i;
}

template <class Order, class T>
void best_in_columns(const T* __restrict first, const Matrices in, std::int64_t width, T* __restrict best) {
  std::copy_n(first, width, best);
  for (std::int64_t row = 1; row < in.rows; ++row)
    for (std::int64_t i = 0; i < width; ++i) best[i] = better<Order>(best[i], first[(row * in.columns) + i]);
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

template <class Order, class T>
void best_rows(const T* __restrict first, const Matrices in, std::int64_t width, std::int64_t* out) {
  // As wide as the elements, so that one mask chooses both.
  using Index = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  std::array<T, band> best;
  std::array<Index, band> found;
  std::copy_n(first, width, best.begin());
  std::fill_n(found.begin(), width, 0);
  for (std::int64_t row = 1; row < in.rows; ++row) {
    for (std::int64_t i = 0; i < width; ++i) {
      const T next = first[(row * in.columns) + i];
      const bool wins = Order::beats(next, best[i]) | (is_nan(next) & !is_nan(best[i]));
      // Written as a mask, since a conditional store would not be vectorised.
      found[i] += (static_cast<Index>(row) - found[i]) & -static_cast<Index>(wins);
      best[i] = better<Order>(best[i], next);
    }
  }
  std::copy_n(found.begin(), width, out);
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
