#include "core/engines.hpp"
#include "core/fail.hpp"

#ifdef SKERRY_ONNXRUNTIME_LIBRARY

#include <algorithm>
#include <filesystem>

#include "backends/onnxruntime/library.hpp"
#include "backends/onnxruntime/options.hpp"
#include "backends/onnxruntime/requests.hpp"
#include "backends/onnxruntime/tensorrt.hpp"
#include "core/read_bytes.hpp"
#include "core/temporary_folder.hpp"
#include "onnx/edit.hpp"

namespace skerry::onnxruntime {
namespace {

/// The name of a port's first axis, if that is free.
std::string first_symbol(const Ort::TypeInfo& port) {
  const std::vector<const char*> symbols = port.GetTensorTypeAndShapeInfo().GetSymbolicDimensions();
  return symbols.empty() || !symbols.front() ? "" : symbols.front();
}

std::shared_ptr<Ort::Session> open(const ModelSource& source, const Ort::SessionOptions& options) {
  if (!source.file.empty()) return std::make_shared<Ort::Session>(environment(), source.file.c_str(), options);
  return std::make_shared<Ort::Session>(environment(), source.bytes.data(), source.bytes.size(), options);
}

/// A device may take minutes over a model, so it gets the model only once that is to run.
Ort::SessionOptions options_for_reading(const ModelOptions& options) {
  Ort::SessionOptions checked = session_options(options, 0);
  if (!input_space_of(options).is_device()) return checked;
  Ort::SessionOptions plain = session_options(on_cpu(options), 0);
  plain.SetGraphOptimizationLevel(ORT_DISABLE_ALL);
  return plain;
}

class OnnxModel : public EngineModel {
 public:
  /// The session that describes the model also serves blocking runs, so the model is read once.
  /// The source is copied after that, when the session has let go of what it needs for reading.
  OnnxModel(const ModelSource& source, ModelOptions options)
      : options_(std::move(options)), session_(open(source, options_for_reading(options_))), source_(source) {
    std::vector<std::string> symbols;
    for (const std::string& name : session_->GetInputNames()) {
      const Ort::TypeInfo port = session_->GetInputTypeInfo(info_.inputs.size());
      info_.inputs.push_back({name, type_of(port)});
      symbols.push_back(first_symbol(port));
    }
    for (const std::string& name : session_->GetOutputNames()) {
      const Ort::TypeInfo port = session_->GetOutputTypeInfo(info_.outputs.size());
      info_.outputs.push_back({name, type_of(port)});
      const auto same = std::ranges::find(symbols, first_symbol(port));
      batch_from_.push_back(same == symbols.end() || same->empty() ? -1 : static_cast<int>(same - symbols.begin()));
    }
    const Ort::AllocatorWithDefaultOptions allocator;
    const Ort::ModelMetadata metadata = session_->GetModelMetadata();
    for (const auto& key : metadata.GetCustomMetadataMapKeysAllocated(allocator))
      info_.metadata.emplace(key.get(), metadata.LookupCustomMetadataMapAllocated(key.get(), allocator).get());
    // Those that call back need a session with threads, and this one would hold the weights a second time.
    if (runs_async(options_) || input_space().is_device()) session_.reset();
  }

  ModelInfo describe() const override { return info_; }
  MemorySpace input_space() const final { return input_space_of(options_); }

  std::shared_ptr<const EngineModel> reshaped(std::span<const Shape> inputs) const override {
    if (source_.format == ModelFormat::compiled_onnxruntime)
      refuse("a compiled model keeps its shapes; reshape the source model, and export that");
    std::map<std::string, Shape> shapes;
    for (std::size_t i = 0; i < inputs.size(); ++i) shapes.emplace(info_.inputs[i].name, inputs[i]);
    ModelOptions options = options_;
    if (!source_.file.empty())
      options.config.emplace("session.model_external_initializers_file_folder_path",
                             std::filesystem::absolute(source_.file).parent_path());
    // ONNX Runtime cannot reshape a model, so the declarations in the file are rewritten.
    const ModelSource source{
        .bytes = onnx::with_input_shapes(source_.file.empty() ? source_.bytes : read_bytes(source_.file), shapes)};
    return guarded([&] { return std::make_shared<OnnxModel>(source, options); });
  }

  /// Exporters name other axes freely, and give axes of different lengths one name. So only the batch is followed.
  std::vector<Type> output_types(std::span<const Shape> inputs) const override {
    std::vector<Type> types;
    for (std::size_t i = 0; i < info_.outputs.size(); ++i) {
      Type& type = types.emplace_back(info_.outputs[i].type);
      if (batch_from_[i] < 0) continue;
      Shape shape = type.shape();
      shape[0] = inputs[batch_from_[i]][0];
      type = Type::tensor(type.dtype(), shape);
    }
    return types;
  }

  std::unique_ptr<CompiledNetwork> compile(const NetworkUse& use) const override {
    if (!use.channels_last.empty())
      refuse("its plan was made for OpenVINO; build the bundle again, with `engine: onnxruntime`");
    if (session_) return requests_for(session_, info_, false);
    const ModelOptions options =
        provider_of(options_) == "tensorrt" ? for_tensorrt(options_, source_, info_, use) : options_;
    const int threads = runs_async(options_) ? use.streams : 0;
    return guarded([&] { return requests_for(open(source_, session_options(options, threads)), info_, threads > 0); });
  }

  std::string exported() const override {
    const TemporaryFolder folder;
    const std::string file = folder / "model.onnx";
    try {
      // TensorRT's compiled nodes cannot be saved, and it knows none of the fused ones of the extended level.
      const bool portable = provider_of(options_) == "tensorrt";
      Ort::SessionOptions options = session_options(portable ? on_cpu(options_) : options_, 0);
      // The last level lays weights out for this processor, so it is left to the import.
      options.SetGraphOptimizationLevel(portable ? ORT_ENABLE_BASIC : ORT_ENABLE_EXTENDED)
          .SetOptimizedModelFilePath(file.c_str());
      open(source_, options);
    } catch (const Ort::Exception& error) {
      // ONNX Runtime has no code of its own for a failed write.
      fail("{}; {}", cause_in(error.what()), folder.advice());
    }
    std::string bytes = folder.read("model.onnx");
    if (!onnx::weight_files(bytes).empty()) fail("its weights are in other files; save it as one file first");
    return bytes;
  }

 private:
  ModelOptions options_;
  std::shared_ptr<Ort::Session> session_;
  ModelSource source_;
  ModelInfo info_;
  /// For each output, the input whose first axis it shares, or -1.
  std::vector<int> batch_from_;
};

std::shared_ptr<const EngineModel> read(const ModelSource& source, const ModelOptions& options) {
  environment();
  return guarded([&] { return std::make_shared<OnnxModel>(source, options); });
}

}  // namespace
}  // namespace skerry::onnxruntime

#else

namespace skerry::onnxruntime {
namespace {

std::shared_ptr<const EngineModel> read(const ModelSource& /*source*/, const ModelOptions& /*options*/) {
  fail("it was left out of this build. {}", SKERRY_WHY_LEFT_OUT);
}

}  // namespace
}  // namespace skerry::onnxruntime

#endif

namespace skerry {
namespace {

const bool added = add_engine({
    .name = "onnxruntime",
    .formats = {ModelFormat::onnx, ModelFormat::compiled_onnxruntime},
    .read = onnxruntime::read,
    .rank = 1,
});

}  // namespace
}  // namespace skerry
