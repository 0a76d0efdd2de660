// The family of element-wise ops: their shared type rule, broadcasting, and the type in which they compute.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "skerry/graph.hpp"

namespace skerry {

/// Whether an operand stands for plain numbers: one, or one for each channel. These are the tensors beside an image,
/// and else the f64 tensors beside tensors of another type. They never decide the result's element type.
bool is_numbers(const Operation& operation, std::size_t input);

/// The element type that the operands `first` to `last - 1` share, apart from numbers. It refuses two different ones.
DType shared_dtype(const Operation& operation, std::size_t first = 0, std::size_t last = Port::many);
/// The parameter `dtype`, or else `shared_dtype`.
DType chosen_dtype(const Operation& operation);
Param dtype_param(std::string doc = "The result's element type. The default is that of the input.");

/// An op that works on each element of images or tensors. Gray images are repeated to the channels of the others, and
/// tensors broadcast as in NumPy.
struct Elementwise {
  std::string name;
  std::string doc;
  Port operands;
  std::vector<Param> params;
  /// Checks the element types, and gives the result's.
  std::function<DType(const Operation&)> dtype = chosen_dtype;
  /// The result's channels are no colour, whatever the operands' are.
  bool gives_mask = false;
  /// It also takes tensors of i64, f16 and bool.
  bool takes_any_dtype = false;
  double tolerance = 0;
};

Op elementwise_op(Elementwise description);
/// `count` operands at the port `in`.
Port operands(int count, std::string doc = "Images, tensors, numbers, or lists with a number for each channel.");

/// The type in which OpenCV's add, subtract, abs_diff, multiply and divide compute. Where it is an integer, the exact
/// result is saturated. Products, which have the parameter `scale`, need more precision than sums.
DType working_dtype(const Operation& operation);

}  // namespace skerry
