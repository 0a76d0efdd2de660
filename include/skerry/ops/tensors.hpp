// Ops on tensors, with NumPy's results. They take an image as a tensor of HxWxC, except for the element-wise ones,
// which give an image. The functions are templates only so that a program's own function of the same name wins.
#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <vector>

#include "skerry/graph.hpp"

namespace SKERRY_API skerry {

/// One length may be -1, for what the others leave.
template <class = void>
Value reshape(Value tensor, const Shape& shape) {
  return step("skerry:reshape", {tensor}, {{"shape", std::vector<double>(shape.begin(), shape.end())}});
}
/// For each axis of the result, the input's axis.
template <class = void>
Value permute(Value tensor, const std::vector<int>& axes) {
  return step("skerry:permute", {tensor}, {{"axes", std::vector<double>(axes.begin(), axes.end())}});
}
/// The op `stack`, which joins tensors of one shape along a new axis. That name would clash with `std::stack`.
template <class = void>
Value stack_tensors(const std::vector<Value>& tensors, int axis = 0) {
  return step("skerry:stack", {tensors.begin(), tensors.end()}, {{"axis", axis}});
}
/// An image's pixels as they are: HxWxC, or HxW if it is gray.
template <class = void>
Value to_array(Value image) {
  return step("skerry:to_array", {image});
}

/// The i64 index of the first greatest, or least, element. Without an axis, all elements count as one row.
template <class = void>
Value argmax(Value tensor, std::optional<int> axis = {}) {
  return step("skerry:argmax", {tensor}, {{"axis", axis}});
}
template <class = void>
Value argmin(Value tensor, std::optional<int> axis = {}) {
  return step("skerry:argmin", {tensor}, {{"axis", axis}});
}
/// The fields "values" and "indices", greatest first.
template <class = void>
Value top_k(Value tensor, int k, int axis = -1) {
  return step("skerry:top_k", {tensor}, {{"k", k}, {"axis", axis}});
}
/// `a` where the condition is not 0, and `b` elsewhere.
template <class = void>
Value where(Value condition, Value a, Value b) {
  return step("skerry:where", {condition, a, b});
}

// These reductions drop the axis, and floats keep their type.
template <class = void>
Value reduce_sum(Value tensor, int axis) {
  return step("reduce_sum", {tensor}, {{"axis", axis}});
}
template <class = void>
Value reduce_mean(Value tensor, int axis) {
  return step("reduce_mean", {tensor}, {{"axis", axis}});
}
template <class = void>
Value reduce_min(Value tensor, int axis) {
  return step("reduce_min", {tensor}, {{"axis", axis}});
}
template <class = void>
Value reduce_max(Value tensor, int axis) {
  return step("reduce_max", {tensor}, {{"axis", axis}});
}
template <class = void>
Value reduce_norm(Value tensor, const std::string& norm, int axis) {
  return step("reduce_norm", {tensor}, {{"norm", norm}, {"axis", axis}});
}

template <class = void>
Value sigmoid(Value a) {
  return step("skerry:sigmoid", {a});
}
// A number converts to a `Value`, but `log(2.0)` must go on meaning the C library's. So these take nothing but a
// `Value`.
template <std::same_as<Value> T>
Value tanh(const T& a) {
  return step("skerry:tanh", {a});
}
template <std::same_as<Value> T>
Value log(const T& a) {
  return step("skerry:log", {a});
}
template <std::same_as<Value> T>
Value floor(const T& a) {
  return step("skerry:floor", {a});
}

template <class = void>
Value clip(Value a, std::optional<double> low, std::optional<double> high = {}) {
  return step("skerry:clip", {a}, {{"low", low}, {"high", high}});
}
template <class = void>
Value softmax(Value tensor, int axis = -1) {
  return step("skerry:softmax", {tensor}, {{"axis", axis}});
}
/// The matrix product over the last two axes. Those before them broadcast.
template <class = void>
Value matmul(Value a, Value b) {
  return step("skerry:matmul", {a, b});
}

/// 0 to n - 1, as i64.
template <class = void>
Value arange(int n) {
  return step("skerry:arange", {}, {{"n", n}});
}
/// The cells of a detector's feature maps: f32 rows of column, row and stride, row by row for each stride.
template <class = void>
Value grid(Size size, const std::vector<int>& strides) {
  return step("skerry:grid", {}, {{"size", size}, {"strides", std::vector<double>(strides.begin(), strides.end())}});
}

}
