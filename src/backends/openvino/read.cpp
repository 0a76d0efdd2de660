#include "backends/openvino/read.hpp"

#include <cstring>
#include <filesystem>
#include <openvino/frontend/manager.hpp>
#include <sstream>

#include "backends/openvino/convert.hpp"
#include "core/read_bytes.hpp"
#include "core/temporary_file.hpp"

namespace skerry::openvino {
namespace {

/// The core tries a file that is not what it seems on every reader, and TensorFlow's writes to standard error.
void expect_readable(const std::string& framework, const ov::Any& model) {
  static auto* const readers = new ov::frontend::FrontEndManager;
  if (!readers->load_by_framework(framework)->supported(model)) fail("it is damaged, or is not a model");
}

std::shared_ptr<ov::Model> read_file(const ov::Core& core, const std::string& framework, const std::string& file) {
  expect_readable(framework, file);
  return core.read_model(file);
}

std::shared_ptr<ov::Model> parse(const ov::Core& core, const ModelSource& source) {
  const char* framework = source.format == ModelFormat::ir     ? "ir"
                          : source.format == ModelFormat::onnx ? "onnx"
                                                               : "tflite";
  // The reader of TFLite takes only a file, and only by that extension.
  if (source.format == ModelFormat::tflite && !source.file.ends_with(".tflite")) {
    const TemporaryFile copy(".tflite", source.file.empty() ? source.bytes : read_bytes(source.file));
    return read_file(core, framework, copy.path());
  }
  if (!source.file.empty()) return read_file(core, framework, source.file);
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
    const auto mentions = [&](const char* text) { return std::strstr(error.what(), text) != nullptr; };
    if (mentions("onversion")) fail("{}; export it without such ops, or try another engine", error.what());
    if (source.format != ModelFormat::ir || !mentions("bin file")) fail("{}; fetch or export it again", error.what());
    if (source.file.empty()) fail("its weights are missing or cut short; pass the whole .bin file as `weights`");
    fail("its weights are missing or cut short; put the whole of '{}' beside it",
         std::filesystem::path(source.file).filename().replace_extension(".bin").string());
  }
  if (!model->get_variables().empty())
    fail("it keeps state between runs, which requests cannot share; export it with the state as inputs and outputs");
  return model;
}

}  // namespace skerry::openvino
