#include "backends/native/tensors/elements.hpp"

#include <type_traits>

#include "core/fail.hpp"
#include "core/with_element.hpp"

namespace skerry::tensors {
namespace {

template <class From, class To>
void convert_all(const From* __restrict from, To* __restrict to, std::size_t count) {
  if constexpr (std::is_integral_v<From> || !std::is_integral_v<To> || std::is_same_v<To, bool>) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an i8 is a number.
    for (std::size_t i = 0; i < count; ++i) to[i] = static_cast<To>(from[i]);
  } else {
    invariant(false);
  }
}

}

void convert(const Tensor& from, const Tensor& to) {
  if (from.data() == to.data()) return;
  with_element(from.dtype(), [&]<class From>(From) {
    if (to.dtype() == DType::boolean) return convert_all(elements<From>(from), elements<bool>(to), to.elements());
    with_element(to.dtype(), [&]<class To>(To) { convert_all(elements<From>(from), elements<To>(to), to.elements()); });
  });
}

Tensor as_type(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  Tensor copy(dtype, tensor.shape());
  convert(tensor, copy);
  return copy;
}

}
