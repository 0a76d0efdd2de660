// An exported model is a line with the format's version, a line with the CRC-32 of all that follows, a line of JSON
// with the options and the metadata, and then the engine's own bytes.

#include "api/model_export.hpp"

#include <zlib.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "api/model_cache.hpp"
#include "core/fail.hpp"
#include "io/sinks/output_file.hpp"

namespace skerry {
namespace {

using Json = nlohmann::json;

constexpr std::string_view magic = "skerry compiled model ";
constexpr std::string_view version = "1";

std::string checksum(std::string_view bytes) {
  return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::string_view take_line(std::string_view& bytes) {
  const std::string_view line = bytes.substr(0, bytes.find('\n'));
  bytes.remove_prefix(std::min(bytes.size(), line.size() + 1));
  return line;
}

Json json_of(const Params& params) {
  Json object = Json::object();
  for (const auto& [name, value] : params) {
    const ParamValue::Variant& held = value.variant();
    if (const auto* number = std::get_if<double>(&held))
      object[name] = *number;
    else if (const auto* numbers = std::get_if<std::vector<double>>(&held))
      object[name] = *numbers;
    else
      object[name] = params.text(name);
  }
  return object;
}

void fill_in(Params& params, const Json& recorded) {
  for (const auto& [name, value] : recorded.items()) {
    if (params.has(name)) continue;
    if (value.is_number())
      params.set(name, value.get<double>());
    else if (value.is_array())
      params.set(name, value.get<std::vector<double>>());
    else
      params.set(name, value.get<std::string>());
  }
}

std::string header_of(const ModelData& model) {
  const ModelOptions& options = model.options;
  Json inputs = Json::object();
  for (const auto& [name, params] : options.inputs) inputs[name] = json_of(params);
  const Json header{{"engine", model.engine},          {"device", options.device},
                    {"precision", options.precision},  {"labels", options.labels},
                    {"input", json_of(options.input)}, {"inputs", inputs},
                    {"metadata", model.info.metadata}};
  return header.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

bool is_exported(std::string_view head) { return head.starts_with(magic); }

ExportedModel unpack_exported(std::string bytes, ModelOptions& options) {
  std::string_view rest = std::string_view(bytes).substr(magic.size());
  if (take_line(rest) != version) fail("it was exported by another version of Skerry; export it again with this one");
  const std::string_view recorded = take_line(rest);
  if (recorded != checksum(rest)) fail("it is damaged or cut short; export it again");

  ExportedModel exported;
  try {
    const Json header = Json::parse(take_line(rest));
    exported.source.format =
        header.at("engine") == "openvino" ? ModelFormat::compiled_openvino : ModelFormat::compiled_onnxruntime;
    header.at("metadata").get_to(exported.metadata);
    header.at("precision").get_to(options.precision);
    if (options.device.empty()) header.at("device").get_to(options.device);
    if (options.labels.empty()) header.at("labels").get_to(options.labels);
    fill_in(options.input, header.at("input"));
    for (const auto& [name, params] : header.at("inputs").items()) fill_in(options.inputs[name], params);
  } catch (const Json::exception&) {
    fail("its header is damaged; export it again");
  }
  bytes.erase(0, bytes.size() - rest.size());
  exported.source.bytes = std::move(bytes);
  return exported;
}

void export_model(const Model& model, const std::string& path) {
  const auto* network = model ? dynamic_cast<const CachedNetwork*>(model->network.get()) : nullptr;
  if (!network) refuse("cannot export to '{}': only a model from `load_model` can be exported", path);
  try {
    std::error_code not_there;
    for (const std::string& own : network->files().paths)
      if (std::filesystem::equivalent(own, path, not_there)) refuse("that is its own file; choose another name");
    const std::string body = header_of(*model) + '\n' + network->uncached().engine_model().exported();
    io::OutputFile file(path);
    file.write(fmt::format("{}{}\n{}\n", magic, version, checksum(body)));
    file.write(body);
    file.commit();
  } catch (const Error&) {
    rethrow_within(fmt::format("cannot export model '{}' to '{}'", model->options.name, path));
  }
}

}  // namespace skerry
