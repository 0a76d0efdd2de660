// Element-wise operators on tensors, with NumPy's results.
#include "ops/tensors/operators.hpp"

#include <cmath>
#include <type_traits>

#include "backends/native/tensors/elements.hpp"
#include "backends/native/tensors/floor_division.hpp"
#include "backends/native/tensors/loops.hpp"
#include "core/fail.hpp"
#include "core/kernel_table.hpp"

namespace skerry::tensors {
namespace {

/// Integers overflow without harm only if they are unsigned.
template <class T>
auto wrapping(T number) {
  if constexpr (std::is_integral_v<T>)
    return static_cast<std::make_unsigned_t<T>>(number);
  else
    return number;
}

template <class T>
T negated(T number) {
  return static_cast<T>(-wrapping(number));
}

template <class T>
T power(T base, T exponent) {
  if constexpr (std::is_integral_v<T>) {
    if (exponent < 0) fail("'**': integers cannot be raised to the power {}; cast them to f32 first", exponent);
    auto result = wrapping(T{1});
    for (auto square = wrapping(base); exponent > 0; exponent /= 2, square *= square)
      if (exponent % 2 == 1) result *= square;
    return static_cast<T>(result);
  } else {
    return exponent == 2 ? base * base : std::pow(base, exponent);
  }
}

/// The standard library's takes three times as long for a float. Near 0, the quotient would lose its digits.
float hyperbolic_tangent(float x) {
  if (std::abs(x) < 0x1p-10F) return x;
  const double e = std::exp(-2 * std::abs(static_cast<double>(x)));
  return std::copysign(static_cast<float>((1 - e) / (1 + e)), x);
}
double hyperbolic_tangent(double x) { return std::tanh(x); }

/// The operands of one row. Each is `length` elements, or with a step of 0 one element for all. At most one is that.
struct Row {
  const std::byte* a;
  const std::byte* b;
  std::byte* out;
  std::int64_t length;
  std::int64_t a_step;
  std::int64_t b_step;
};
using RowKernel = void (*)(const Row&);

template <class T, class Out = T, class Function>
RowKernel binary(Function /*function*/) {
  return [](const Row& row) {
    const auto* __restrict a = reinterpret_cast<const T*>(row.a);
    const auto* __restrict b = reinterpret_cast<const T*>(row.b);
    auto* __restrict out = reinterpret_cast<Out*>(row.out);
    const std::int64_t length = row.length;
    if (const T right = *b; row.b_step == 0) {
      for (std::int64_t i = 0; i < length; ++i) out[i] = static_cast<Out>(Function()(a[i], right));
    } else if (const T left = *a; row.a_step == 0) {
      for (std::int64_t i = 0; i < length; ++i) out[i] = static_cast<Out>(Function()(left, b[i]));
    } else {
      for (std::int64_t i = 0; i < length; ++i) out[i] = static_cast<Out>(Function()(a[i], b[i]));
    }
  };
}

template <class T, class Function>
RowKernel unary(Function /*function*/) {
  return [](const Row& row) {
    const auto* __restrict a = reinterpret_cast<const T*>(row.a);
    auto* __restrict out = reinterpret_cast<T*>(row.out);
    for (std::int64_t i = 0, length = row.length; i < length; ++i) out[i] = static_cast<T>(Function()(a[i]));
  };
}

template <class T>
RowKernel float_kernel(Symbol symbol) {
  switch (symbol) {
    case Symbol::divide:
      return binary<T>([](T a, T b) { return a / b; });
    case Symbol::abs:
      return unary<T>([](T a) { return std::abs(a); });
    case Symbol::floor:
      return unary<T>([](T a) { return std::floor(a); });
    case Symbol::sqrt:
      return unary<T>([](T a) { return std::sqrt(a); });
    case Symbol::exp:
      return unary<T>([](T a) { return std::exp(a); });
    case Symbol::log:
      return unary<T>([](T a) { return std::log(a); });
    case Symbol::sin:
      return unary<T>([](T a) { return std::sin(a); });
    case Symbol::cos:
      return unary<T>([](T a) { return std::cos(a); });
    case Symbol::tanh:
      return unary<T>([](T a) { return hyperbolic_tangent(a); });
    case Symbol::sigmoid:
      return unary<T>([](T a) { return 1 / (1 + std::exp(-a)); });
    default:
      return nullptr;
  }
}

template <class T>
RowKernel integer_kernel(Symbol symbol) {
  switch (symbol) {
    case Symbol::bit_and:
      return binary<T>([](T a, T b) { return a & b; });
    case Symbol::bit_or:
      return binary<T>([](T a, T b) { return a | b; });
    case Symbol::bit_xor:
      return binary<T>([](T a, T b) { return a ^ b; });
    case Symbol::invert:
      return unary<T>([](T a) { return ~a; });
    case Symbol::abs:
      return unary<T>([](T a) { return a < 0 ? negated(a) : a; });
    case Symbol::floor:
      return unary<T>([](T a) { return a; });
    default:
      return nullptr;
  }
}

RowKernel logical_kernel(Symbol symbol) {
  using T = std::uint8_t;
  if (symbol == Symbol::bit_and) return binary<T>([](T a, T b) { return T{a != 0} & T{b != 0}; });
  if (symbol == Symbol::bit_or) return binary<T>([](T a, T b) { return (a | b) != 0; });
  if (symbol == Symbol::bit_xor) return binary<T>([](T a, T b) { return (a != 0) != (b != 0); });
  return unary<T>([](T a) { return a == 0; });
}

/// For `>` and `>=`, the caller swaps the operands.
template <class T>
RowKernel number_kernel(Symbol symbol) {
  switch (symbol) {
    case Symbol::add:
      return binary<T>([](T a, T b) { return wrapping(a) + wrapping(b); });
    case Symbol::subtract:
      return binary<T>([](T a, T b) { return wrapping(a) - wrapping(b); });
    case Symbol::multiply:
      return binary<T>([](T a, T b) { return wrapping(a) * wrapping(b); });
    case Symbol::floor_divide:
      return binary<T>([](T a, T b) { return floor_divide(a, b); });
    case Symbol::modulo:
      return binary<T>([](T a, T b) { return modulo(a, b); });
    case Symbol::power:
      return binary<T>([](T a, T b) { return power(a, b); });
    case Symbol::min:
      return binary<T>([](T a, T b) { return std::isnan(a) ? a : (a < b ? a : b); });
    case Symbol::max:
      return binary<T>([](T a, T b) { return std::isnan(a) ? a : (a > b ? a : b); });
    case Symbol::less:
    case Symbol::greater:
      return binary<T, std::uint8_t>([](T a, T b) { return a < b; });
    case Symbol::less_equal:
    case Symbol::greater_equal:
      return binary<T, std::uint8_t>([](T a, T b) { return a <= b; });
    case Symbol::equal:
      return binary<T, std::uint8_t>([](T a, T b) { return a == b; });
    case Symbol::not_equal:
      return binary<T, std::uint8_t>([](T a, T b) { return a != b; });
    case Symbol::negate:
      return unary<T>([](T a) { return negated(a); });
    default:
      if constexpr (std::is_integral_v<T>)
        return integer_kernel<T>(symbol);
      else
        return float_kernel<T>(symbol);
  }
}

void run_rows(RowKernel kernel, const Tensor& a, const Tensor& b, const Tensor& out) {
  const std::size_t rank = out.shape().size();
  const Rows<2> rows(out.shape(), {broadcast_strides(a.shape(), rank), broadcast_strides(b.shape(), rank)});
  Row row{.out = out.data(), .length = rows.length(), .a_step = rows.steps()[0], .b_step = rows.steps()[1]};
  const std::size_t size = size_of(a.dtype());
  const std::size_t row_bytes = row.length * size_of(out.dtype());
  rows.for_each([&](const Rows<2>::Offsets& at) {
    row.a = a.data() + (at[0] * size);
    row.b = b.data() + (at[1] * size);
    kernel(row);
    row.out += row_bytes;
  });
}

void run_operator(const Operation& operation, Call& call) {
  const Symbol symbol = symbol_of(operation.params);
  const DType dtype = operand_dtype(symbol, operation.inputs);
  const bool logical = dtype == DType::boolean && is_bitwise(symbol);
  const DType work = logical ? dtype : working_type(dtype);
  const RowKernel kernel =
      logical ? logical_kernel(symbol) : with_working_type(work, [&]<class T>(T) { return number_kernel<T>(symbol); });
  invariant(kernel != nullptr);

  Tensor a = as_type(call.inputs[0].tensor(), work);
  Tensor b = is_unary(symbol) ? a : as_type(call.inputs.back().tensor(), work);
  if (symbol == Symbol::greater || symbol == Symbol::greater_equal) std::swap(a, b);
  const Tensor& output = call.outputs[0].tensor();
  const Tensor out = staging_for(output, is_comparison(symbol) ? DType::boolean : work);
  run_rows(kernel, a, b, out);
  convert(out, output);
}

void run_where(const Operation& /*operation*/, Call& call) {
  const Tensor& output = call.outputs[0].tensor();
  const Tensor condition = as_type(call.inputs[0].tensor(), DType::boolean);
  const Tensor a = as_type(call.inputs[1].tensor(), output.dtype());
  const Tensor b = as_type(call.inputs[2].tensor(), output.dtype());
  const auto strides = [&](const Tensor& tensor) { return broadcast_strides(tensor.shape(), output.shape().size()); };
  const Rows<3> rows(output.shape(), {strides(condition), strides(a), strides(b)});
  with_element_size(output.dtype(), [&]<class T>(T) {
    T* out = elements<T>(output);
    rows.for_each([&, length = rows.length(), steps = rows.steps()](const Rows<3>::Offsets& at) {
      const std::uint8_t* holds = elements<std::uint8_t>(condition) + at[0];
      const T* first = elements<T>(a) + at[1];
      const T* second = elements<T>(b) + at[2];
      for (std::int64_t i = 0; i < length; ++i) {
        // A mask in place of a branch, which noisy conditions would make slow.
        const T mask = holds[i * steps[0]] != 0 ? static_cast<T>(-1) : T{0};
        out[i] = (first[i * steps[1]] & mask) | (second[i * steps[2]] & ~mask);
      }
      out += length;
    });
  });
}

const bool added = add_kernel("native", {"operator", run_operator}) && add_kernel("native", {"where", run_where});

}
}
