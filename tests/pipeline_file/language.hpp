#pragma once

#include "fixture.hpp"
#include "skerry/pipeline.hpp"

namespace skerry::test {

/// Runs files whose input `a` is the f32 matrix [[1, 2, 3], [4, 5, 6]], and whose `b` is the vector [10, 20, 30].
class LanguageTest : public PipelineFileTest {
 protected:
  static Result run(const Graph& graph) {
    return compile(graph, {.backends = {"opencv"}})(
        {Tensor::of(DType::f32, {2, 3}, {1, 2, 3, 4, 5, 6}), Tensor::of(DType::f32, {3}, {10, 20, 30})});
  }
  std::vector<double> numbers(const std::string& text, const PipelineFileOptions& options = {}) const {
    return run(read(text, options).graph).outputs()[0].tensor().numbers();
  }
  /// The message of an error that shows only once the types are known, without the folder.
  std::string failure(const std::string& text) const {
    const std::string message = error_of([&] { run(read(text).graph); });
    return message.substr(message.starts_with(folder / "") ? (folder / "").size() : 0);
  }
};

/// The expression starts at line 4, column 16.
inline std::string with_expr(const std::string& text) { return with_steps("  out: {expr: \"" + text + "\"}"); }

}
