#pragma once

#include <cstdint>

#include "platform/half.hpp"
#include "skerry/type.hpp"

namespace skerry {

/// Calls `action` with a zero of the C++ type that holds `dtype`. Booleans are bytes.
template <class Action>
void with_element(DType dtype, const Action& action) {
  switch (dtype) {
    case DType::u8:
    case DType::boolean:
      return action(std::uint8_t{});
    case DType::i8:
      return action(std::int8_t{});
    case DType::u16:
      return action(std::uint16_t{});
    case DType::i16:
      return action(std::int16_t{});
    case DType::i32:
      return action(std::int32_t{});
    case DType::i64:
      return action(std::int64_t{});
    case DType::f16:
      return action(Half{});
    case DType::f32:
      return action(float{});
    case DType::f64:
      return action(double{});
  }
}

}  // namespace skerry
