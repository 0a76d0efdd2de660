#include "api/stored_graph.hpp"

#include "skerry/bundle.hpp"

namespace skerry {
namespace {

using store::Json;

using Blobs = std::map<std::string, store::Blob>;

Json encode_blobs(store::Encoder& encoder, const Blobs& blobs) {
  Json json = Json::object();
  for (const auto& [name, blob] : blobs) json[name] = encoder.archive.add(blob);
  return json;
}

Blobs decode_blobs(const store::Archive& archive, const Json& json) {
  Blobs blobs;
  for (const auto& [name, number] : json.items()) blobs.emplace(name, archive.blob(number));
  return blobs;
}

Json encode_model(store::Encoder& encoder, const Model& model, const CacheEntries& entries) {
  constexpr std::uint64_t largest_onnx = std::uint64_t{1} << 31;
  const ModelFiles& files = CachedNetwork::of(model).files();
  if (!files.external.empty() && files.size() >= largest_onnx)
    refuse("model '{}' is over 2 GB, the limit for storing ONNX; convert it to OpenVINO IR", model->options.name);
  Json json{{"path", model->path},
            {"options", encoder.encode(model->options)},
            {"model", encoder.archive.add(files.model)},
            {"weights", encoder.archive.add(files.weights)},
            {"external", encode_blobs(encoder, files.external)},
            {"answers", encode_blobs(encoder, entries)}};
  if (files.metadata.size() > 0) json["metadata"] = encoder.archive.add(files.metadata);
  return json;
}

Model decode_model(const store::Decoder& decoder, const Json& json) {
  const store::Archive& archive = decoder.archive;
  const ModelOptions options = decoder.options(json.at("options"));
  ModelFiles files{archive.blob(json.at("model")), archive.blob(json.at("weights")),
                   decode_blobs(archive, json.at("external"))};
  if (json.contains("metadata")) files.metadata = archive.blob(json.at("metadata"));
  try {
    return CachedNetwork::open({.path = json.at("path"), .options = options}, std::move(files),
                               decode_blobs(archive, json.at("answers")));
  } catch (const Error&) {
    rethrow_within(fmt::format("model '{}'", options.name));
  }
}

}  // namespace

Json encode_with_models(store::Encoder& encoder, const Graph& graph,
                        const std::function<CacheEntries(const Model&)>& entries_of) {
  Json content{{"graph", encoder.encode(graph)}};
  content["models"] = store::encode_each(encoder.models, [&](const Model& model) {
    return encode_model(encoder, model, entries_of ? entries_of(model) : CacheEntries());
  });
  return content;
}

Graph decode_with_models(store::Decoder& decoder) {
  const Json& content = decoder.archive.content();
  decoder.models =
      store::decode_each(content.at("models"), [&](const Json& json) { return decode_model(decoder, json); });
  return decoder.graph(content.at("graph"));
}

std::vector<std::byte> graph_to_bytes(const Graph& graph) {
  try {
    store::Encoder encoder;
    std::vector<std::byte> bytes;
    encoder.archive.write("graph", encode_with_models(encoder, graph), [&](std::string_view piece) {
      const auto more = std::as_bytes(std::span(piece));
      bytes.insert(bytes.end(), more.begin(), more.end());
    });
    return bytes;
  } catch (const Error&) {
    rethrow_within("cannot turn the graph into bytes");
  }
}

Graph graph_from_bytes(std::span<const std::byte> bytes) {
  try {
    store::Decoder decoder{store::Archive(store::Storage::of(std::string(store::as_text(bytes))), "graph")};
    decoder.archive.check_blobs();
    return store::reading([&] { return decode_with_models(decoder); });
  } catch (const Error&) {
    rethrow_within("cannot read a graph from these bytes");
  }
}

}  // namespace skerry
