#pragma once

#include <gmock/gmock.h>

#include <functional>

#include "skerry/ops/tensors.hpp"
#include "skerry/pipeline.hpp"
#include "support/support.hpp"

namespace skerry::test {

using Values = std::vector<Value>;
using Build = std::function<Value(const Values&)>;

/// What an expression's operators, indices and whole numbers become.
Value op(const std::string& symbol, const Values& operands);
Value at(const std::string& pattern, const Values& value_and_indices);
Value whole(double number);

Tensor row(DType dtype, const std::vector<double>& numbers);
/// 0, 1, 2 and so on, as i32.
Tensor counting(const Shape& shape);

/// A pipeline of one output, on inputs without types.
Pipeline pipeline_of(std::size_t inputs, const Build& build, const CompileOptions& options = {});
Data run(const std::vector<Data>& inputs, const Build& build, const CompileOptions& options = {});
/// As in "i32 2x1: 4 5".
std::string text_of(const Data& data);
/// The result as such a text, or the error's message.
std::string result_of(const std::vector<Data>& inputs, const Build& build);
/// The backend of each island, in order.
std::vector<std::string> islands_of(const std::vector<Type>& inputs, const Build& build);

}
