// The keys that Skerry adds to a model's metadata. As metadata, they go wherever the model does.
#pragma once

#include <string>

#include "skerry/type.hpp"

namespace skerry {

/// Where the rest was found, if that was outside the place that the format has for it.
inline constexpr const char* found_in_key = "skerry.found_in";
inline constexpr const char* found_in_tflite_archive = "the TFLite file's archive";
inline constexpr const char* found_beside_tflite = "metadata.yaml beside the TFLite file";

/// A quantised input's or output's scale and zero point, as in "0.0078125 128".
inline std::string quantization_key(const std::string& port) { return "skerry.quantization." + port; }
/// The `model_type` of a DETR from `transformers` that scores by a sigmoid.
inline constexpr const char* sigmoid_detr_key = "skerry.sigmoid_detr";
/// A parameter of `to_tensor` that the model's publisher states, as a word or as numbers with spaces between them.
inline std::string input_key(const std::string& parameter) { return "skerry.input." + parameter; }
/// Only integers can be quantised.
inline bool holds_levels(DType dtype) { return dtype < DType::f16; }

}  // namespace skerry
