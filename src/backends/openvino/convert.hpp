// Converts types, tensors and errors between OpenVINO and Skerry.

#pragma once

#include <openvino/runtime/core.hpp>
#include <string>
#include <string_view>

#include "core/fail.hpp"
#include "skerry/tensor.hpp"

namespace skerry::openvino {

/// Unknown if the rank is.
Type type_of(const ov::Output<const ov::Node>& port);
ov::PartialShape partial_shape(const Shape& shape);

/// The same memory, which the caller keeps alive.
ov::Tensor view_of(const Tensor& tensor);
Tensor copy_of(const ov::Tensor& tensor);
ov::Tensor tensor_of_bytes(std::string_view bytes);

/// What one of OpenVINO's messages says of the cause, on one line, without the places in its source code.
std::string cause_in(std::string_view message);

/// Calls into OpenVINO, and turns its exceptions into Skerry's.
template <class Action>
auto guarded(Action&& action) {
  try {
    return action();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(cause_in(error.what()));
  }
}

}  // namespace skerry::openvino
