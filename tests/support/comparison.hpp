#pragma once

#include <string>
#include <vector>

#include "skerry/pipeline.hpp"
#include "support/kit_case.hpp"

namespace skerry::test {

/// Compares a graph's fused kernels with the backend `opencv`, on the target that `only_on` gives.
///
/// For `cuda` it also expects NVIDIA's assembler to take the kernels. Without a card that is all, and the test counts
/// as skipped. If SKERRY_KIT names a folder, nothing is compared: the kernels and the samples go there, for the GPU
/// kit.
class Comparison {
 public:
  /// `blocks` are the shapes of block that the kit gets besides the usual one.
  explicit Comparison(const Graph& graph, std::vector<std::string> blocks = {});
  Comparison(const Comparison&) = delete;
  Comparison& operator=(const Comparison&) = delete;
  ~Comparison();

  const Pipeline& reference() const { return reference_; }
  /// There is a bound for each output. `outputs` is as for `Pipeline::run`, or else empty.
  void check(const std::vector<Data>& inputs, const std::vector<double>& bounds, std::vector<Data> outputs = {});

 private:
  /// Returns whether the kernels can run here.
  bool prepare(const std::vector<Type>& inputs);
  void build_for_kit(const std::vector<Type>& inputs);

  Pipeline fused_;
  Pipeline reference_;
  std::vector<std::string> blocks_;
  const char* kit_folder_ = std::getenv("SKERRY_KIT");
  KitCase kit_case_;
  std::size_t sample_bytes_ = 0;
  std::optional<bool> runs_;
};

}  // namespace skerry::test
