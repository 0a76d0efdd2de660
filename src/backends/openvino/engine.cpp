#include <algorithm>
#include <openvino/core/graph_util.hpp>
#include <openvino/op/constant.hpp>
#include <utility>

#include "backends/openvino/convert.hpp"
#include "backends/openvino/layout.hpp"
#include "backends/openvino/read.hpp"
#include "backends/openvino/requests.hpp"

namespace skerry::openvino {
namespace {

using Ports = std::vector<ov::Output<const ov::Node>>;

/// A tensor has a set of names. The one that the model's author gave the port survives as the name of its node.
ModelPort describe_port(const ov::Output<const ov::Node>& port) {
  const std::string& node = port.get_node()->get_friendly_name();
  const std::string given = node.substr(0, node.rfind("/sink_port_"));
  std::vector<std::string> names(port.get_names().begin(), port.get_names().end());
  std::ranges::sort(names);
  const std::string name = names.empty() || port.get_names().contains(given) ? given : names.front();
  std::erase(names, name);
  return {name, type_of(port), names};
}

ModelInfo describe_ports(const Ports& inputs, const Ports& outputs) {
  ModelInfo info;
  std::ranges::transform(inputs, std::back_inserter(info.inputs), describe_port);
  std::ranges::transform(outputs, std::back_inserter(info.outputs), describe_port);
  return info;
}

/// ONNX's metadata is the section "framework", and IR's own is "model_info".
std::map<std::string, std::string> metadata_of(const ov::Model& model) {
  std::map<std::string, std::string> metadata;
  for (const std::string section : {"framework", "model_info"}) {
    if (!model.has_rt_info(section)) continue;
    for (const auto& [key, value] : model.get_rt_info<ov::AnyMap>(section))
      if (value.is<std::string>()) metadata.emplace(key, value.as<std::string>());
  }
  return metadata;
}

std::size_t weight_bytes(const ov::Model& model) {
  std::size_t bytes = 0;
  for (const auto& node : model.get_ops())
    if (const auto* constant = ov::as_type<ov::op::v0::Constant>(node.get())) bytes += constant->get_byte_size();
  return bytes;
}

std::vector<Type> types_of(const Ports& ports) {
  std::vector<Type> types;
  std::ranges::transform(ports, std::back_inserter(types), type_of);
  return types;
}

std::shared_ptr<const ov::Model> with_channels_last(std::shared_ptr<const ov::Model> model,
                                                    std::span<const std::size_t> inputs) {
  if (inputs.empty()) return model;
  return guarded([&] {
    const std::shared_ptr<ov::Model> copy = model->clone();
    for (const std::size_t input : inputs) take_channels_last(*copy, input);
    return copy;
  });
}

class SourceModel : public EngineModel {
 public:
  SourceModel(Device device, std::shared_ptr<const ov::Model> model)
      : device_(std::move(device)), model_(std::move(model)) {}

  ModelInfo describe() const override {
    return guarded([&] {
      ModelInfo info = describe_ports(model_->inputs(), model_->outputs());
      info.metadata = metadata_of(*model_);
      info.faster_precision = device_.faster_precision();
      return info;
    });
  }

  std::shared_ptr<const EngineModel> reshaped(std::span<const Shape> inputs) const override {
    return std::make_shared<SourceModel>(device_, with_shapes(inputs));
  }

  std::vector<Type> output_types(std::span<const Shape> inputs) const override {
    return types_of(with_shapes(inputs)->outputs());
  }

  bool prefers_channels_last(std::size_t input) const override {
    return device_.is_cpu() && feeds_only_convolutions(*model_, input);
  }

  std::unique_ptr<CompiledNetwork> compile(const NetworkUse& use) const override {
    const auto model = with_channels_last(with_shapes(use.inputs, use.batch), use.channels_last);
    try {
      return requests_for(device_, use.streams, weight_bytes(*model),
                          [&](int streams) { return device_.compile(model, streams); });
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("support") == std::string_view::npos) throw;
      fail("{}; try another device or, for ONNX, `engine: onnxruntime`", error.what());
    }
  }

  std::string exported() const override {
    return guarded([&] { return export_blob(device_.without_cache().compile(model_, 1)); });
  }

  bool save_as_ir(const std::string& xml, const std::map<std::string, std::string>& metadata) const override {
    guarded([&] {
      const std::shared_ptr<ov::Model> copy = model_->clone();
      for (const auto& [key, value] : metadata) copy->set_rt_info(value, "framework", key);
      ov::serialize(copy, xml);
    });
    return true;
  }

  bool is_quantized() const override {
    return std::ranges::any_of(
        model_->get_ops(), [](const auto& node) { return std::string_view(node->get_type_name()) == "FakeQuantize"; });
  }

 private:
  std::shared_ptr<const ov::Model> with_shapes(std::span<const Shape> inputs, int batch = 1) const {
    std::map<std::size_t, ov::PartialShape> changed;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      ov::PartialShape shape = partial_shape(inputs[i]);
      if (batch > 1) shape[0] = ov::Dimension(1, batch);
      if (shape != model_->input(i).get_partial_shape()) changed.emplace(i, shape);
    }
    if (changed.empty()) return model_;
    return guarded([&] {
      const std::shared_ptr<ov::Model> copy = model_->clone();
      copy->reshape(changed);
      return copy;
    });
  }

  Device device_;
  std::shared_ptr<const ov::Model> model_;
};

class ImportedModel : public EngineModel {
 public:
  ImportedModel(Device device, std::string_view blob)
      : device_(std::move(device)), blob_(tensor_of_bytes(blob)), model_(first_import()) {}

  ModelInfo describe() const override { return describe_ports(model_.inputs(), model_.outputs()); }

  std::shared_ptr<const EngineModel> reshaped(std::span<const Shape> /*inputs*/) const override {
    refuse("a compiled model keeps its shapes; reshape the source model, and export that");
  }

  std::vector<Type> output_types(std::span<const Shape> /*inputs*/) const override {
    return types_of(model_.outputs());
  }

  std::unique_ptr<CompiledNetwork> compile(const NetworkUse& use) const override {
    const auto import = [&](int streams) { return streams == 1 ? model_ : device_.import(blob_, streams); };
    return requests_for(device_, use.streams, blob_.get_byte_size(), import, blob_);
  }

  std::string exported() const override { return {static_cast<const char*>(blob_.data()), blob_.get_byte_size()}; }

 private:
  ov::CompiledModel first_import() const {
    try {
      return device_.import(blob_, 1);
    } catch (const std::exception& error) {
      fail("{}; export it again, with this version of OpenVINO and for this device", cause_in(error.what()));
    }
  }

  Device device_;
  ov::Tensor blob_;
  ov::CompiledModel model_;
};

std::shared_ptr<const EngineModel> read(const ModelSource& source, const ModelOptions& options) {
  return guarded([&]() -> std::shared_ptr<const EngineModel> {
    const Device device(options);
    if (source.format == ModelFormat::compiled_openvino) return std::make_shared<ImportedModel>(device, source.bytes);
    return std::make_shared<SourceModel>(device, read_model(device.core(), source));
  });
}

std::unique_ptr<CompiledNetwork> import_network(std::string exported, const ModelOptions& options,
                                                const NetworkUse& use) {
  return guarded([&] {
    const Device device(options);
    const ov::Tensor blob = tensor_of_bytes(std::exchange(exported, {}));
    return requests_for(
        device, use.streams, blob.get_byte_size(), [&](int streams) { return device.import(blob, streams); }, blob);
  });
}

const bool added = add_engine({
    .name = "openvino",
    .formats = {ModelFormat::ir, ModelFormat::onnx, ModelFormat::tflite, ModelFormat::compiled_openvino},
    .read = read,
    .version = [] { return std::string(ov::get_openvino_version().buildNumber); },
    .import = import_network,
});

}  // namespace
}  // namespace skerry::openvino
