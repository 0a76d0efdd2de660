#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace skerry::io {

/// Skerry's folder in the user's cache. It need not exist.
std::filesystem::path cache_folder();

inline bool is_hub_address(std::string_view path) { return path.starts_with("hf://"); }

/// The path of "hf://OWNER/REPO[@REVISION]/FILE" in the user's cache, with its weights beside it if they are in a file
/// of their own. Only what the cache lacks is downloaded. An error gives the cause; the caller names the address.
std::string fetch_from_hub(const std::string& address);

}  // namespace skerry::io
