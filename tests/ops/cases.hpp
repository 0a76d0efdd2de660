#pragma once

#include <functional>
#include <string>
#include <vector>

#include "skerry/graph.hpp"

namespace skerry::test {

/// An output, and how far a fused result may be from the reference's.
struct Expected {
  Expected(Value given, double bound = 0)  // NOLINT(*-explicit-constructor, *-explicit-conversions)
      : value(std::move(given)), tolerance(bound) {}

  Value value;
  double tolerance;
};

/// Outputs of two images of one format and size. They share a pipeline, which keeps compiles few.
struct OpCase {
  std::string name;
  PixelFormat format;
  std::function<std::vector<Expected>(const Value& a, const Value& b)> outputs;
  /// Values that replace some elements of the noise.
  std::vector<double> outliers;
};

/// Makes each a test, which compares `halide` with `opencv` at sizes from 1x1 up, on strided views, between pages that
/// cannot be touched. It returns a value so that a static initialiser can call it.
/// CI runs the suite `Fused` on each device too.
bool add_cases(const std::vector<OpCase>& cases, const char* suite = "Fused");

}  // namespace skerry::test
