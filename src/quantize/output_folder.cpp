#include "quantize/output_folder.hpp"

#include <cstdlib>

#include "core/fail.hpp"

namespace skerry::quantizing {

namespace fs = std::filesystem;

OutputFolder::OutputFolder(fs::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  for (fs::path path = folder_;
       !path.empty() && !fs::exists(fs::symlink_status(path, error)) && path != path.root_path();
       path = path.parent_path())
    made_.push_back(path);
  fs::create_directories(folder_, error);
  std::string staging = fs::absolute(folder_) / ".partial-XXXXXX";
  if (!error && mkdtemp(staging.data()) == nullptr) error.assign(errno, std::generic_category());
  if (error) {
    remove_what_was_made();
    fail("cannot write into the folder {}: {}; choose another", folder_.string(), error.message());
  }
  staging_ = staging;
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  fs::remove_all(staging_, ignored);
  remove_what_was_made();
}

void OutputFolder::remove_what_was_made() const {
  std::error_code not_empty;
  for (const fs::path& path : made_) fs::remove(path, not_empty);
}

void OutputFolder::publish(const std::vector<std::string>& names) const {
  std::error_code error;
  // An earlier run's pipeline file must never be found beside a part of this run's models.
  fs::remove(folder_ / names.back(), error);
  for (const std::string& name : names) {
    if (!error) fs::rename(staging_ / name, folder_ / name, error);
    if (error) fail("cannot write {}: {}; choose another folder", (folder_ / name).string(), error.message());
  }
}

}
