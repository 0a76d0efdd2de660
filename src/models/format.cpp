#include "models/format.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"

namespace skerry {

ModelFormat format_of(std::string_view head, std::string_view name) {
  const auto holds = [&](std::string_view text) { return head.find(text) != std::string_view::npos; };
  if (head.empty()) fail("it is empty; fetch or export it again");
  const std::string_view flatbuffer_tag = head.substr(std::min<std::size_t>(4, head.size()), 4);
  if (flatbuffer_tag == "TFL3") return ModelFormat::tflite;
  if (flatbuffer_tag == "ORTM") return ModelFormat::compiled_onnxruntime;
  // ONNX has no tag, but begins with its field `ir_version`.
  if (head.front() == '\x08') return ModelFormat::onnx;
  if (holds("<net")) return ModelFormat::ir;

  if (head.starts_with("version https://git-lfs")) fail("it is a Git LFS pointer; run `git lfs pull` to get the model");
  if (holds("<html")) fail("it is a web page; download the file that the page offers");
  if (head.starts_with("PK\x03\x04")) fail("it is an archive or a PyTorch checkpoint; unpack it, or export it to ONNX");
  if (name.ends_with(".blob")) return ModelFormat::compiled_openvino;
  if (name.ends_with(".bin")) fail("it holds only weights; name the .xml file that goes with it");
  fail("it is not OpenVINO IR, ONNX, TFLite or an exported model; convert it to one of those, or fetch it again");
}

std::string_view to_string(ModelFormat format) {
  constexpr std::array names{"OpenVINO IR", "ONNX", "TFLite", "compiled for openvino", "compiled for onnxruntime"};
  return names.at(static_cast<std::size_t>(format));
}

}  // namespace skerry
