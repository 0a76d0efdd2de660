// An exported model is an archive with the engine's own bytes, and the options and metadata that go with them.

#include "models/exported.hpp"

#include <filesystem>

#include "io/sinks/output_file.hpp"
#include "models/cache.hpp"
#include "store/codec.hpp"

namespace skerry {
namespace {

const char* const kind = "compiled model";

void fill_in(Params& params, const Params& recorded) {
  for (const auto& [name, value] : recorded)
    if (!params.has(name)) params.set(name, value);
}

void write(const ModelData& model, const store::Blob& compiled, io::OutputFile& file) {
  ModelOptions options = model.options;
  options.engine = model.engine;
  options.context = nullptr;
  store::Encoder encoder;
  const store::Json content{
      {"options", encoder.encode(options)}, {"metadata", model.info.metadata}, {"blob", encoder.archive.add(compiled)}};
  encoder.archive.write(kind, content, [&](std::string_view piece) { file.write(piece); });
  file.commit();
}

}  // namespace

bool is_exported(const ModelFiles& files) { return store::Archive::starts_like(*store::Storage::of(files.head())); }

ExportedModel unpack_exported(const ModelFiles& files, ModelOptions& options) {
  const store::Decoder decoder{store::Archive(store::Storage::of(files.model.read()), kind)};
  return store::reading([&] {
    const store::Json& content = decoder.archive.content();
    const ModelOptions recorded = decoder.options(content.at("options"));
    options.precision = recorded.precision;
    if (options.device.empty()) options.device = recorded.device;
    if (options.labels.empty()) options.labels = recorded.labels;
    fill_in(options.input, recorded.input);
    for (const auto& [name, params] : recorded.inputs) fill_in(options.inputs[name], params);
    const ModelFormat format =
        recorded.engine == "openvino" ? ModelFormat::compiled_openvino : ModelFormat::compiled_onnxruntime;
    return ExportedModel{{.format = format, .bytes = decoder.archive.blob(content.at("blob")).read()},
                         content.at("metadata")};
  });
}

void export_model(const Model& model, const std::string& path) {
  try {
    const CachedNetwork& network = CachedNetwork::of(model);
    std::error_code not_there;
    for (const std::string& own : network.files().paths)
      if (std::filesystem::equivalent(own, path, not_there)) refuse("that is its own file; choose another name");
    const store::Blob compiled(network.uncached().engine_model().exported());
    io::OutputFile file(path);
    write(*model, compiled, file);
  } catch (const Error&) {
    rethrow_within(fmt::format("cannot export model '{}' to '{}'", model ? model->options.name : "", path));
  }
}

}  // namespace skerry
