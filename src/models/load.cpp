#include <filesystem>

#include "core/fail.hpp"
#include "io/hub.hpp"
#include "models/cache.hpp"
#include "models/hub_files.hpp"
#include "models/labels.hpp"
#include "skerry/model.hpp"

namespace skerry {

Model load_model(const std::string& path, ModelOptions options) {
  const auto load = [&](ModelFiles files) {
    if (options.name.empty()) options.name = std::filesystem::path(files.paths.front()).stem();
    return with_own_labels(CachedNetwork::open({.path = path, .options = std::move(options)}, std::move(files)));
  };
  try {
    return io::is_hub_address(path) ? load_from_hub(path, load) : load(ModelFiles::open(ModelFiles::main_file(path)));
  } catch (const Error&) {
    rethrow_within(fmt::format("cannot load model '{}'", path));
  }
}

Model load_model(const ModelBytes& bytes, ModelOptions options) {
  if (options.name.empty()) options.name = "model";
  try {
    return with_own_labels(CachedNetwork::open({.options = options}, ModelFiles::of(bytes)));
  } catch (const Error&) {
    rethrow_within(fmt::format("cannot load model '{}' from memory", options.name));
  }
}

}  // namespace skerry
