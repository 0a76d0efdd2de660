#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace skerry::io {

/// Skerry's folder in the user's cache. It need not exist.
std::filesystem::path cache_folder();

inline bool is_hub_address(std::string_view path) { return path.starts_with("hf://"); }

/// A file that goes with a model, such as its weights.
struct Companion {
  /// Relative to the model's folder.
  std::string name;
  bool required = false;
};

/// Gets a model's path in its repository, and a file with its bytes. It throws an `Error` if those are no model.
using FindCompanions =
    std::function<std::vector<Companion>(const std::filesystem::path& name, const std::filesystem::path& file)>;

struct HubModel {
  std::filesystem::path path;
  std::vector<Companion> companions;
  /// The files that have just come without a hash. Only reading them shows that they are whole; if not, remove them.
  std::vector<std::filesystem::path> unverified;
};

/// The model at "hf://OWNER/REPO[@REVISION]/FILE" in the user's cache, with its companions in their places. The hub is
/// asked only if the cache lacks one of them. An error gives the cause; the caller names the address.
HubModel fetch_from_hub(const std::string& address, const FindCompanions& find_companions);

/// Makes a link in the cache a second name of the file that it leads to, if the cache can be written.
void make_hard_link(const std::filesystem::path& link);

}  // namespace skerry::io
