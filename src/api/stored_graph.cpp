#include "api/stored_graph.hpp"

#include "skerry/bundle.hpp"

namespace skerry {
namespace {

using store::Json;

Model decode_model(const store::Decoder& decoder, const Json& json) {
  const store::Archive& archive = decoder.archive;
  const ModelOptions options = decoder.options(json.at("options"));
  Answers answers;
  for (const auto& [key, blob] : json.at("answers").items()) answers.emplace(key, archive.blob(blob));
  try {
    return CachedNetwork::open({.path = json.at("path"), .options = options},
                               {archive.blob(json.at("model")), archive.blob(json.at("weights"))}, {},
                               std::move(answers));
  } catch (const Error&) {
    rethrow_within(fmt::format("model '{}'", options.name));
  }
}

}  // namespace

Json encode_with_models(store::Encoder& encoder, const Graph& graph,
                        const std::function<Answers(const Model&)>& answers_of) {
  Json content{{"graph", encoder.encode(graph)}};
  content["models"] = store::encode_each(encoder.models, [&](const Model& model) {
    const ModelFiles& files = CachedNetwork::of(model).files();
    Json answers = Json::object();
    for (const auto& [key, blob] : answers_of ? answers_of(model) : Answers()) answers[key] = encoder.archive.add(blob);
    return Json{{"path", model->path},
                {"options", encoder.encode(model->options)},
                {"model", encoder.archive.add(files.model)},
                {"weights", encoder.archive.add(files.weights)},
                {"answers", std::move(answers)}};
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
