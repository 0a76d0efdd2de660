#pragma once

namespace skerry::halide {

/// Names one of an op's tables, whose elements are of type `T`. Stored kernels ask for it by its number, so changing a
/// table's number, type or layout needs a new `oldest_plan_version`.
template <class T>
struct TableId {
  int number;
};

}  // namespace skerry::halide
