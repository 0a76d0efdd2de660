// A number as a field of a record.
#pragma once

#include "skerry/data.hpp"

namespace skerry {

/// A tensor without axes.
template <class Number>
Tensor scalar(DType dtype, Number value) {
  return Tensor::of(dtype, {}, {static_cast<double>(value)});
}

}
