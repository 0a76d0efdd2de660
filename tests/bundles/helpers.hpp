#pragma once

#include <optional>

#include "engines/models.hpp"
#include "skerry/bundle.hpp"
#include "skerry/ops/pointwise.hpp"
#include "store/archive.hpp"

namespace skerry::test {

using store::Json;
using testing::HasSubstr;

inline const PixelFormat gray = PixelFormat::of(Color::gray);
/// That of a JPEG file.
inline const PixelFormat photo{.color = Color::i420, .range = YuvRange::full};

/// Sets an environment variable for as long as it lives.
class Variable {
 public:
  Variable(const char* name, const std::string& value);
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable();

 private:
  const char* name_;
  std::optional<std::string> before_;
};

bool generates_code(const std::function<void()>& action);

/// The frame plus a number, in one fused kernel.
Pipeline adding(double number);

/// Saves the pipeline for one format of its one input, and returns the path.
std::string bundled(const Pipeline& pipeline, const Type& input, const std::string& path, const std::string& arch = {});

/// Writes a copy with other content and the right checksums, and returns its path.
std::string rewritten(const std::string& bundle, const std::function<void(Json& content)>& edit);

/// The largest difference between the numbers in any two values, or infinity if all else is not equal.
double difference(const Data& a, const Data& b);

/// The graph of a pipeline file in kept/.
Graph kept_graph(const std::string& name);

/// Compares a pipeline made from every_kind.yaml with the reference backend.
void expect_right_at_any_size(const Pipeline& pipeline);

}  // namespace skerry::test
