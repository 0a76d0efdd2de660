#pragma once

#include <map>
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
};

class Network;

struct ModelData {
  /// As it was given; empty for a model from memory.
  std::string path;
  ModelOptions options;
  /// The engine that accepted it.
  std::string engine;
  ModelInfo info;
  std::shared_ptr<const Network> network;
};

/// Reads and describes a model. It is compiled when a pipeline first needs it.
Model load_model(const std::string& path, ModelOptions options = {});

}  // namespace skerry
