// The interface that an inference engine implements, and the registry of engines.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/engine.hpp"

namespace skerry {

enum class ModelFormat : std::uint8_t { ir, onnx, tflite, compiled_openvino, compiled_onnxruntime };

/// What an engine reads: a file if one is named, and otherwise the bytes.
struct ModelSource {
  ModelFormat format = ModelFormat::onnx;
  std::string file;
  std::string bytes;
  /// For IR from memory.
  std::string weights;
};

struct EngineContext {
  virtual ~EngineContext() = default;
  virtual std::string engine() const = 0;
};

/// A model that an engine has read. It never changes, and any thread may use it. Errors give the cause; the caller
/// names the model. All that engines have in common, such as checking shapes and batching, is the caller's too.
class EngineModel {
 public:
  virtual ~EngineModel() = default;

  /// A port whose rank the engine cannot tell has an unknown type.
  virtual ModelInfo describe() const = 0;
  /// The same network with other input shapes.
  virtual std::shared_ptr<const EngineModel> reshaped(std::span<const Shape> inputs) const = 0;
  /// These two get only shapes that the inputs admit.
  virtual std::vector<Type> output_types(std::span<const Shape> inputs) const = 0;
  virtual std::unique_ptr<CompiledNetwork> compile(const NetworkUse& use) const = 0;
  /// As `Network` has them.
  virtual bool prefers_channels_last(std::size_t /*input*/) const { return false; }
  virtual MemorySpace input_space() const { return {}; }
  /// The compiled model, as bytes that this engine reads.
  virtual std::string exported() const = 0;
  /// Writes the network as OpenVINO IR, which reads back with this metadata. False if this engine or form cannot.
  virtual bool save_as_ir(const std::string& /*xml*/, const std::map<std::string, std::string>& /*metadata*/) const {
    return false;
  }
  /// Whether it computes in integers already, as far as the engine can tell.
  virtual bool is_quantized() const { return false; }
};

/// What an engine that can `import` compiles.
class ExportableNetwork : public CompiledNetwork {
 public:
  virtual std::string exported() const = 0;
};

struct Engine {
  std::string name;
  std::vector<ModelFormat> formats;
  /// Throws a `UsageError` for a wrong option, and an `Error` for a model that it cannot take.
  std::shared_ptr<const EngineModel> (*read)(const ModelSource& source, const ModelOptions& options) = nullptr;
  /// Engines are asked in this order, the lowest first.
  int rank = 0;
  /// With these two, its compiled models are cached. `exported` is for this version, these options and this use, but
  /// perhaps for other streams.
  std::string (*version)() = nullptr;
  std::unique_ptr<CompiledNetwork> (*import)(std::string exported, const ModelOptions& options,
                                             const NetworkUse& use) = nullptr;
};

/// It returns a value so that a static initialiser can call it.
bool add_engine(Engine engine);
const std::vector<Engine>& engines();

/// Whether the options leave the model on the CPU.
bool runs_on_cpu(const ModelOptions& options);
/// Whether they name a GPU or an NPU as OpenVINO does.
bool runs_on_accelerator(const ModelOptions& options);
/// What `mode` comes to.
bool runs_async(const ModelOptions& options);

}  // namespace skerry
