#include "models/files.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>

#include "core/fail.hpp"
#include "io/paths.hpp"
#include "models/transformers.hpp"
#include "onnx/edit.hpp"

namespace skerry {
namespace {

namespace fs = std::filesystem;

/// Half of what ONNX allows one file, since embedding the weights takes several copies.
constexpr std::uint64_t max_bytes_to_embed = std::uint64_t{1} << 30;

std::set<std::string> external_names(const ModelFiles& files) {
  // ONNX begins with its field `ir_version`.
  return files.head().starts_with('\x08') ? onnx::weight_files(files.model.read()) : std::set<std::string>();
}

std::vector<std::string> xml_files_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder, unreadable), end; entry != end; entry.increment(unreadable))
    if (entry->path().extension() == ".xml") names.push_back(entry->path().filename());
  std::ranges::sort(names);
  return names;
}

/// The file beside the model in which Ultralytics may have left its metadata.
std::optional<fs::path> metadata_file(const fs::path& file, bool is_ir) {
  std::error_code unreadable;
  const fs::path folder = fs::canonical(fs::absolute(file).parent_path(), unreadable);
  if (unreadable) return std::nullopt;
  fs::path common = folder / "metadata.yaml";
  if (io::is_file(common) && (is_ir || (file.extension() == ".tflite" && folder.string().ends_with("_saved_model"))))
    return common;
  // YOLOv5 names it after the model, as a user may name a pipeline or a data set.
  fs::path own = folder / file.filename().replace_extension(".yaml");
  if (is_ir && io::is_file(own) && folder.string().ends_with("_openvino_model")) return own;
  return std::nullopt;
}

}  // namespace

std::string ModelFiles::main_file(const std::string& path) {
  std::error_code missing;
  if (!fs::is_directory(path, missing)) return path;
  const std::vector<std::string> names = xml_files_in(path);
  if (names.size() != 1) fail("it is a folder with {} .xml files of OpenVINO IR; name the model's file", names.size());
  return fs::path(path) / names.front();
}

ModelFiles ModelFiles::open(const std::string& file, const std::optional<std::set<std::string>>& onnx_weights) {
  ModelFiles files{store::Blob(), store::Blob()};
  const auto blob_at = [&](const fs::path& path) {
    store::Blob blob(store::Storage::open(path));
    files.paths.push_back(fs::absolute(path));
    return blob;
  };
  files.model = blob_at(file);
  const fs::path weights = fs::path(file).replace_extension(".bin");
  const bool is_ir = files.head().find("<net") != std::string::npos;
  if (is_ir && io::is_file(weights)) files.weights = blob_at(weights);
  if (const std::optional<fs::path> beside = metadata_file(file, is_ir)) {
    files.metadata = blob_at(*beside);
    files.shares_metadata = is_ir && xml_files_in(beside->parent_path()).size() > 1 && beside->stem() == "metadata";
  } else {
    const auto described = transformers_files(fs::absolute(file).parent_path().lexically_normal());
    files.metadata = store::Blob(describe_transformers_model(described));
    if (files.metadata.size() > 0) files.paths.insert(files.paths.end(), {described.config, described.processor});
  }
  for (const std::string& name : onnx_weights && !is_ir ? *onnx_weights : external_names(files)) {
    const fs::path inside = name;
    const fs::path path = fs::path(file).parent_path() / inside;
    // A model must not have any other file of the user's put into a bundle.
    if (!inside.is_relative() || std::ranges::count(inside, "..") > 0)
      fail("its weights are in '{}', outside its folder; export it again with them beside it", name);
    if (!io::is_file(path)) fail("its weights are in '{}', which is missing; put that file beside it", name);
    files.external.emplace(name, blob_at(path));
  }
  return files;
}

ModelFiles ModelFiles::of(const ModelBytes& bytes) {
  ModelFiles files{store::Blob(bytes.model), store::Blob(bytes.weights)};
  if (const std::set<std::string> names = external_names(files); !names.empty())
    fail("its weights are in '{}'; load it from a file that lies beside that", *names.begin());
  return files;
}

std::uint64_t ModelFiles::size() const {
  std::uint64_t bytes = model.size() + weights.size();
  for (const auto& [name, blob] : external) bytes += blob.size();
  return bytes;
}

std::string ModelFiles::digest() const {
  std::string digests = model.digest() + weights.digest();
  for (const auto& [name, blob] : external) digests += blob.digest();
  return store::digest_of(digests);
}

bool ModelFiles::loads_by_path() const { return !external.empty() && !paths.empty() && size() > max_bytes_to_embed; }

ModelSource ModelFiles::source(ModelFormat format) const {
  if (loads_by_path()) return {.format = format, .file = paths.front()};
  if (external.empty()) return {.format = format, .bytes = model.read(), .weights = weights.read()};
  std::map<std::string, std::string> contents;
  for (const auto& [name, blob] : external) contents.emplace(name, blob.read());
  return {.format = format, .bytes = onnx::with_weights_inside(model.read(), contents)};
}

}  // namespace skerry
