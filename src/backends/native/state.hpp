#pragma once

#include "skerry/backend.hpp"

namespace skerry {

/// `Call::clock` is a sum of floats, so a time of a whole number of frames needs this much room.
inline constexpr double clock_tolerance = 1e-6;

/// A stateful kernel's state, which starts as `T()`.
template <class T>
T& state_of(Call& call) {
  return call.state.has_value() ? std::any_cast<T&>(call.state) : call.state.emplace<T>();
}

}
