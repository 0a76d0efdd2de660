// Reads the parts of a TFLite file that OpenVINO does not pass on.

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace skerry::tflite {

struct CustomOp {
  std::string name;
  int version = 1;
  /// A FlexBuffer or a C struct, as the op has it.
  std::string options;
  /// Of its first output.
  std::vector<std::int64_t> shape;
};

/// An input or output of integers, which stand for (level - zero_point) * scale.
struct QuantizedPort {
  std::string name;
  float scale = 1;
  std::int64_t zero_point = 0;
};

/// Of the main graph.
struct Description {
  /// By their place among all its operators.
  std::map<std::size_t, CustomOp> custom_ops;
  /// Those with one scale for the whole tensor.
  std::vector<QuantizedPort> inputs;
  std::vector<QuantizedPort> outputs;
};

/// Throws an `Error` if the file is damaged.
Description describe(std::string_view model);

/// The same model as OpenVINO 2026.5 reads it. LiteRT's quantiser puts weights after the FlatBuffer, where OpenVINO
/// does not look, and leaves the older, one-byte code of some ops at 0, which OpenVINO takes for ADD.
std::string in_older_form(std::string_view model);

/// The numbers and lists of numbers in options that are a FlexBuffer.
std::map<std::string, std::vector<double>> named_options(const CustomOp& op);

/// From the zip archive at the model's end: metadata.json, or else the first file. Empty if there is no sound one.
std::string appended_metadata(std::string_view model);

}  // namespace skerry::tflite
