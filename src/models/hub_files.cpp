#include "models/hub_files.hpp"

#include "core/fail.hpp"
#include "io/hub.hpp"
#include "models/format.hpp"
#include "onnx/edit.hpp"

namespace skerry {
namespace {

namespace fs = std::filesystem;

/// What `ModelFiles::open` will look for beside the model.
std::vector<io::Companion> companions_of(const fs::path& name, const fs::path& file) {
  const auto storage = store::Storage::open(file);
  const auto head = [&](std::uint64_t most) { return storage->read(0, std::min(most, storage->size())); };
  const ModelFormat format = format_of(head(4096), name.native());
  if (format != ModelFormat::ir && format != ModelFormat::onnx) return {};
  const std::string model = head(storage->size());
  if (format == ModelFormat::ir) {
    const bool has_weights = model.find("offset=\"") != std::string::npos;
    return {{name.filename().replace_extension(".bin"), has_weights}, {"metadata.yaml"}};
  }

  std::vector<io::Companion> companions;
  for (const std::string& weights : onnx::weight_files(model)) companions.push_back({weights, true});
  // A DETR from `transformers` is described beside it, or above its folder "onnx". Its nodes come before its weights.
  constexpr std::size_t largest_graph = std::size_t{16} << 20;
  if (std::string_view(model).substr(0, largest_graph).find("pred_boxes") != std::string_view::npos) {
    const std::string folder = name.parent_path().filename() == "onnx" ? "../" : "";
    companions.insert(companions.end(), {{folder + "config.json"}, {folder + "preprocessor_config.json"}});
  }
  return companions;
}

ModelFiles open_files(const io::HubModel& model) {
  std::set<std::string> weights;
  for (const io::Companion& companion : model.companions)
    if (companion.required) weights.insert(companion.name);
  ModelFiles files = ModelFiles::open(model.path, weights);
  // OpenVINO refuses weights that a symbolic link leads to, outside the model's folder.
  if (files.loads_by_path())
    for (const std::string& name : weights) io::make_hard_link(model.path.parent_path() / name);
  return files;
}

}  // namespace

Model load_from_hub(const std::string& address, const std::function<Model(ModelFiles)>& load) {
  const io::HubModel model = io::fetch_from_hub(address, companions_of);
  try {
    return load(open_files(model));
  } catch (const Error&) {
    if (model.unverified.empty()) throw;
    std::error_code ignored;
    for (const fs::path& file : model.unverified) fs::remove(file, ignored);
    rethrow_within("what the server sent is not kept");
  }
}

}  // namespace skerry
