#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "skerry/params.hpp"

namespace SKERRY_API skerry {

enum class RequestMode : std::uint8_t {
  /// `sync` on the CPU, which keeps to the thread budget, and `async` on other devices.
  automatic,
  /// A worker blocks while the request runs.
  sync,
  /// The engine calls back when the request is done.
  async,
};

/// Objects of an engine's own that the user hands over. See openvino.hpp.
struct EngineContext;

/// A model's keys in a pipeline file.
struct ModelOptions {
  /// Stands in messages and `explain`. The default is the file's stem.
  std::string name;
  /// "openvino" or "onnxruntime". The default is the first that accepts the model.
  std::string engine;
  std::string device;
  RequestMode mode = RequestMode::automatic;
  /// How many requests may be in flight, and how many items one takes. 0 derives them from the thread budget.
  int requests = 0;
  int batch = 0;
  std::map<std::string, std::string> config;
  /// "f32", or "auto" to let the engine choose.
  std::string precision = "f32";
  std::vector<std::string> labels;
  /// Parameters of `to_tensor` for every input that is fed an image, and on top of them, for single inputs by name.
  Params input;
  std::map<std::string, Params> inputs;
  /// New shapes for inputs, by name. `any_size` frees an axis, so that an image input takes the frame's own size.
  /// A `size` among the parameters above reshapes an image input too.
  std::map<std::string, Shape> reshape;
  std::shared_ptr<const EngineContext> context;

  bool operator==(const ModelOptions&) const = default;
};

struct ModelPort {
  std::string name;
  /// A tensor; axes that the model leaves free are `any_size`.
  Type type;
  /// Other names that the model gives to the same port.
  std::vector<std::string> aliases;
};

/// What an engine says of a model.
struct ModelInfo {
  std::vector<ModelPort> inputs;
  std::vector<ModelPort> outputs;
  std::map<std::string, std::string> metadata;
  /// The faster arithmetic, such as "bf16", that `precision: auto` would switch to on this device. Empty if none.
  std::string faster_precision;
};

/// Internal: the model as its engine holds it.
class Network;

struct ModelData {
  /// As it was given; empty for a model from memory.
  std::string path;
  ModelOptions options;
  /// The engine that accepted it.
  std::string engine;
  /// After any reshape. The model takes only inputs that these types admit.
  ModelInfo info;
  std::shared_ptr<const Network> network;
};

/// Reads and describes a model: OpenVINO IR, ONNX, TFLite, or what `export_model` wrote. The path is a file's, or
/// "hf://OWNER/REPO[@REVISION]/FILE". The model is compiled when a pipeline first needs it.
Model load_model(const std::string& path, ModelOptions options = {});

/// The contents of a model's file and, for OpenVINO IR, of its `.bin`. They are copied.
struct ModelBytes {
  std::span<const std::byte> model;
  std::span<const std::byte> weights;
};
Model load_model(const ModelBytes& bytes, ModelOptions options = {});

/// Compiles a model for its engine and device, and writes it with its preprocessing, labels and metadata.
void export_model(const Model& model, const std::string& path);

/// Reads a text file that has one label on each line.
std::vector<std::string> read_labels(const std::string& path);

}  // namespace skerry
