#include "backends/openvino/read.hpp"

#include <filesystem>
#include <openvino/frontend/manager.hpp>
#include <sstream>

#include "backends/openvino/convert.hpp"
#include "core/memory_file.hpp"

namespace skerry::openvino {
namespace {

/// The core tries a file that is not what it seems on every reader, and TensorFlow's writes to standard error.
void expect_readable(const std::string& framework, const ov::Any& model) {
  static auto* const readers = new ov::frontend::FrontEndManager;
  if (!readers->load_by_framework(framework)->supported(model))
    fail("it is damaged, or is not a model; fetch or export it again");
}

std::shared_ptr<ov::Model> read_file(const ov::Core& core, const std::string& framework, const std::string& file) {
  expect_readable(framework, file);
  return core.read_model(file);
}

std::shared_ptr<ov::Model> parse(const ov::Core& core, const ModelSource& source) {
  const char* framework = source.format == ModelFormat::ir     ? "ir"
                          : source.format == ModelFormat::onnx ? "onnx"
                                                               : "tflite";
  if (!source.file.empty()) return read_file(core, framework, source.file);
  // The reader of TFLite takes files only.
  if (source.format == ModelFormat::tflite) return read_file(core, framework, MemoryFile(source.bytes).path());
  std::istringstream stream(source.bytes);
  expect_readable(framework, static_cast<std::istream*>(&stream));
  return core.read_model(source.bytes, tensor_of_bytes(source.weights));
}

}  // namespace

std::shared_ptr<const ov::Model> read_model(const ov::Core& core, const ModelSource& source) {
  std::shared_ptr<ov::Model> model;
  try {
    model = guarded([&] { return parse(core, source); });
  } catch (const Error& error) {
    if (source.format != ModelFormat::ir || std::string_view(error.what()).find("bin file") == std::string_view::npos)
      throw;
    if (source.file.empty()) fail("its weights are missing or cut short; pass the whole .bin file as `weights`");
    fail("its weights are missing or cut short; put the whole of '{}' beside it",
         std::filesystem::path(source.file).filename().replace_extension(".bin").string());
  }
  if (!model->get_variables().empty())
    fail("it keeps state between runs, which requests cannot share; export it with the state as inputs and outputs");
  return model;
}

}  // namespace skerry::openvino
