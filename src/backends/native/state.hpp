#pragma once

#include "skerry/backend.hpp"

namespace skerry {

/// A stateful kernel's state, which starts as `T()`.
template <class T>
T& state_of(Call& call) {
  return call.state.has_value() ? std::any_cast<T&>(call.state) : call.state.emplace<T>();
}

}
