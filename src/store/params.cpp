// Ops' parameters and models' options in an archive.
#include <algorithm>
#include <array>

#include "store/codec.hpp"

namespace skerry::store {
namespace {

constexpr std::array modes{"automatic", "sync", "async"};

Json encode_value(Encoder& encoder, const ParamValue& value) {
  return std::visit(
      [&]<class T>(const T& held) -> Json {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return nullptr;
        } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
          return {{"texts", held}};
        } else if constexpr (std::is_same_v<T, Tensor>) {
          return {{"tensor", encoder.encode(held)}};
        } else if constexpr (std::is_same_v<T, Model>) {
          const auto place = std::ranges::find(encoder.models, held) - encoder.models.begin();
          if (place == std::ssize(encoder.models)) encoder.models.push_back(held);
          return {{"model", place}};
        } else {
          return held;
        }
      },
      value.variant());
}

ParamValue decode_value(const Decoder& decoder, const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_array()) return json.get<std::vector<double>>();
  if (json.contains("texts")) return json.at("texts").get<std::vector<std::string>>();
  if (json.contains("tensor")) return decoder.tensor(json.at("tensor"));
  return decoder.models[index_below(json.at("model"), decoder.models.size())];
}

}  // namespace

Json Encoder::encode(const Params& params) {
  Json json = Json::object();
  for (const auto& [name, value] : params) json[name] = encode_value(*this, value);
  return json;
}

Params Decoder::params(const Json& json) const {
  Params params;
  for (const auto& [name, value] : json.get_ref<const Json::object_t&>()) params.set(name, decode_value(*this, value));
  return params;
}

Json Encoder::encode(const ModelOptions& options) {
  // Each struct here is taken apart whole, so that a new field cannot be forgotten.
  const auto& [name, engine, device, mode, requests, batch, config, precision, labels, input, inputs, reshape,
               context] = options;
  if (context) refuse("model '{}' has an engine's own context, which cannot be stored; load it without one", name);
  Json json{{"name", name},
            {"engine", engine},
            {"device", device},
            {"mode", modes.at(static_cast<std::size_t>(mode))},
            {"requests", requests},
            {"batch", batch},
            {"config", config},
            {"precision", precision},
            {"labels", labels},
            {"input", encode(input)},
            {"inputs", Json::object()},
            {"reshape", Json::object()}};
  for (const auto& [port, params] : inputs) json["inputs"][port] = encode(params);
  for (const auto& [port, shape] : reshape) json["reshape"][port] = store::encode(shape);
  return json;
}

ModelOptions Decoder::options(const Json& json) const {
  ModelOptions options{.name = json.at("name"),
                       .engine = json.at("engine"),
                       .device = json.at("device"),
                       .mode = decode_enum<RequestMode>(json.at("mode"), modes),
                       .requests = json.at("requests"),
                       .batch = json.at("batch"),
                       .config = json.at("config"),
                       .precision = json.at("precision"),
                       .labels = json.at("labels"),
                       .input = params(json.at("input"))};
  for (const auto& [port, given] : json.at("inputs").items()) options.inputs[port] = params(given);
  for (const auto& [port, shape] : json.at("reshape").items()) options.reshape[port] = decode_shape(shape);
  return options;
}

}  // namespace skerry::store
